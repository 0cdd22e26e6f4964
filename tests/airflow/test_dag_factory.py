"""YAML files, compared with what the real dag-factory makes of them."""

import pytest

from tests.airflow.test_dag_files import assert_same, loaded_by_airflow
from tests.engine.dagfiles.dag_factory.examples import PROJECTS
from tests.support import sources_in

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_is_read_as_dag_factory_reads_it(name, folder):
    dags = folder(PROJECTS[name]) / "dags"
    real, specs = loaded_by_airflow(dags / "load.py"), sources_in(dags)
    assert real
    assert sorted(spec.name for spec in specs) == sorted(real)
    for spec in specs:
        assert_same(spec, real[spec.name])
