"""One release of Airflow, installed on its own."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import dagwhen.engine

# Older releases leave their dependencies unbounded, and work only with those of their own time.
AS_OF = {"2.8": "2024-03-30", "2.9": "2024-07-20", "2.10": "2025-02-15", "3.0": "2025-09-05", "3.1": "2026-03-20"}
SETTINGS = {
    "CORE__LOAD_EXAMPLES": "false",
    "CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
    "CORE__PARALLELISM": "1",
    "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.01",
}


class Environment:
    def __init__(self, release, python, scratch):
        """If there is no such Python, it is made, with the release installed."""
        self.release, self.scratch, self.home = release, scratch, scratch / "home"
        self.python = python.absolute()
        if not self.python.exists():
            self._install()

    def _install(self):
        uv, as_of = [sys.executable, "-m", "uv", "--quiet"], AS_OF.get(self.release.rpartition(".")[0])
        subprocess.run([*uv, "venv", "--python", sys.executable, self.python.parents[1]], check=True)
        packages = [f"apache-airflow=={self.release}", "time-machine", *(["--exclude-newer", as_of] if as_of else [])]
        subprocess.run([*uv, "pip", "install", "--python", self.python, *packages], check=True)

    @property
    def variables(self):
        variables = {name: text for name, text in os.environ.items() if not name.startswith(("AIRFLOW", "PYTHON"))}
        variables |= {f"AIRFLOW__{key}": text for key, text in SETTINGS.items()} | {"AIRFLOW_HOME": str(self.home)}
        variables["PATH"] = os.pathsep.join([str(self.python.parent), variables.get("PATH", "")])
        return variables

    def run(self, *arguments, check=True):
        done = subprocess.run(
            [self.python, *arguments],
            env=self.variables,
            capture_output=True,
            text=True,
            timeout=1800,
            cwd=self.scratch,
        )
        if check and done.returncode:
            sys.exit(f"Airflow {self.release} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return done

    def ask(self, questions):
        """probe.py's answer to each."""
        package = self.scratch / "lent" / "dagwhen"
        if not package.exists():
            package.mkdir(parents=True)
            (package / "engine").symlink_to(Path(dagwhen.engine.__file__).parent)
        file = self.scratch / "questions.json"
        file.write_text(json.dumps({"lent": [str(package.parent), sysconfig.get_path("purelib")], "all": questions}))
        self.run(Path(__file__).with_name("probe.py").absolute(), file)
        return json.loads(file.read_text())
