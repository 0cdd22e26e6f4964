import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Set before anything imports Airflow or Textual, which read the environment once.
_UNWANTED = ("NO_COLOR", "DAGWHEN_HISTORY", "DAGWHEN_TOKEN", "DAGWHEN_USER", "DAGWHEN_PASSWORD")
_SCRATCH = tempfile.TemporaryDirectory(prefix="dagwhen-tests-")
for _name in [name for name in os.environ if name.startswith("AIRFLOW_") or name in _UNWANTED]:
    del os.environ[_name]
os.environ["AIRFLOW_HOME"] = str(Path(_SCRATCH.name, "airflow"))
os.environ["DO_NOT_TRACK"] = "1"  # dag-factory's plugin would report its use.
# Building the exchanges takes minutes, so a developer may keep them between runs.
os.environ["DAGWHEN_CACHE_DIR"] = os.environ.get("DAGWHEN_TEST_CACHE") or str(Path(_SCRATCH.name, "cache"))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck), max_examples=300
)
settings.load_profile("seeded")


def pytest_unconfigure():
    _SCRATCH.cleanup()


@pytest.fixture(autouse=True)
def own_preferences(monkeypatch):
    monkeypatch.setenv("DAGWHEN_CONFIG_DIR", tempfile.mkdtemp(dir=_SCRATCH.name))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Writes files into a fresh working directory: folder({"dags/a.py": "..."})."""
    from textwrap import dedent

    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return tmp_path

    return write
