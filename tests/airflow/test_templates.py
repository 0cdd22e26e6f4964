"""Generated templates against Airflow's own rendering, and the table of template fields against its operators."""

import importlib
import pkgutil

import airflow.providers
import pytest
from airflow.sdk import BaseOperator

from dagwhen.engine.dagfiles.template_fields import template_fields_of
from tests.releases import templates, templates_probe

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.slow]


def test_generated_templates(tmp_path):
    cases = templates.cases("3.3.2", tmp_path, count=40)
    found = [each for *case, asked in cases for each in templates.differences(*case, templates_probe.rendered(asked))]
    assert [each for each in found if each] == []
    assert len(found) > 600


def test_the_table_has_the_fields_of_the_installed_operators():
    compared = 0
    for package in ("standard.operators", "standard.sensors", "common.sql.operators", "smtp.operators"):
        path = importlib.import_module(f"{airflow.providers.__name__}.{package}").__path__
        for module in pkgutil.iter_modules(path, f"airflow.providers.{package}."):
            for name, cls in vars(importlib.import_module(module.name)).items():
                is_operator = isinstance(cls, type) and issubclass(cls, BaseOperator)
                if is_operator and (known := template_fields_of(f"{module.name}.{name}")):
                    listed, real = {*known.fields, *known.extensions}, {*cls.template_fields, *cls.template_ext}
                    assert listed - known.doubtful <= real <= listed, name
                    compared += 1
    assert compared > 40
