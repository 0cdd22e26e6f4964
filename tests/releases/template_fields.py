"""Remake the table of operators' template fields from Airflow's sources: python -m tests.releases.template_fields

The packages are only unpacked and parsed, since importing them would need every cloud's client libraries.
"""

import ast
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

TABLE = Path(__file__).parents[2] / "engine/dagfiles/template_fields.txt"
PROVIDERS = """
    airbyte amazon apache-spark cncf-kubernetes common-io common-sql databricks dbt-cloud docker ftp google http
    microsoft-azure microsoft-mssql mysql postgres sftp slack smtp snowflake sqlite ssh trino
""".split()  # noqa: SIM905
# The core package of each period, and the date as of which its providers are taken.
PERIODS = {"apache-airflow==2.8.4": "2024-03-30", "apache-airflow==2.10.5": "2025-02-15"}
PERIODS |= {"apache-airflow-providers-standard": ""}
HEAD = """\
# Each operator's template_fields and template_ext. A name that ends in ? is one only in some releases.
# Made by: python -m tests.releases.template_fields
"""
ENDINGS = ("Operator", "Sensor", "SensorAsync", "Marker")


class Sources(dict):
    """The classes of one period. As a namespace, it evaluates what a class's attribute refers to."""

    def __init__(self, folder):
        super().__init__(aws_template_fields=lambda *own: ("aws_conn_id", "region_name", "verify", *own))
        self.classes = defaultdict(list)
        for file in sorted(folder.glob("airflow/**/*.py")):
            if {"operators", "sensors", "transfers"} & set(file.parts):
                for node in ast.parse(file.read_bytes()).body:
                    if isinstance(node, ast.ClassDef):
                        self.classes[node.name].append(node)

    def __missing__(self, name):
        if name not in self.classes:
            raise KeyError(name)
        return SimpleNamespace(template_fields=self.attribute(self.classes[name][0], "template_fields") or ())

    def attribute(self, node, name):
        for statement in node.body:
            targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
            if getattr(targets[0], "id", "") == name and statement.value:
                found = eval(ast.unparse(statement.value), {}, self)
                return (found,) if isinstance(found, str) else found
        for base in (ast.unparse(each).partition("[")[0] for each in node.bases):
            for parent in self.classes.get(base, ()):
                if parent is not node and (found := self.attribute(parent, name)) is not None:
                    return found
        return None


def unpacked(core, as_of, folder):
    packages = [core, *(f"apache-airflow-providers-{name}" for name in PROVIDERS)]
    options = ["--no-deps", "--target", folder, *(["--exclude-newer", as_of] if as_of else [])]
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "pip", "install", *options, *packages], check=True)
    return Sources(Path(folder))


def main():
    variants = defaultdict(list)
    for core, as_of in PERIODS.items():
        with tempfile.TemporaryDirectory() as folder:
            sources = unpacked(core, as_of, folder)
        for name, nodes in sources.classes.items():
            for node in nodes if name.endswith(ENDINGS) and not name.startswith("_") else ():
                names = set()  # If they cannot be evaluated, each of the other periods' names is in doubt.
                with suppress(NameError, AttributeError, TypeError, RecursionError):
                    names = {*(sources.attribute(node, "template_fields") or ())}
                    names |= {f".{each.lstrip('.')}" for each in sources.attribute(node, "template_ext") or ()}
                variants[name].append(names)
    lines = [
        " ".join([name, *(each + "?" * (each not in set.intersection(*sets)) for each in sorted(set.union(*sets)))])
        for name, sets in sorted(variants.items())
    ]
    TABLE.write_text(HEAD + "\n".join(lines) + "\n")
    print(f"{len(lines)} operators")


if __name__ == "__main__":
    main()
