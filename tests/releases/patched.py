"""What `upgrade --diff` makes of DAGs of Airflow 2 must load on every release, and have the runs that they had."""

from tests.releases.schedules import RUNS, first_difference, stepped
from tests.upgrade_examples import NOW, STYLES, apply_patch, texts, upgrade_of


def compare(airflow):
    folder = airflow.scratch / "to_patch"
    folder.mkdir()
    for name in STYLES:
        (folder / f"{name}.py").write_text(texts(name)[0], encoding="utf-8")
    today = airflow.release if airflow.release < "3" else "2.10.5"
    project = upgrade_of(folder, today).project
    firsts = {spec.file.stem: spec for spec in reversed(project.specs)}
    expected = {name: {"runs": [stepped(project.prediction(firsts[name]), None)]} for name in STYLES}
    apply_patch(folder, today)
    asked = {"name": "made", "now": NOW, "count": RUNS, "lasts": [None]}
    answers = airflow.ask([asked | {"code": (folder / f"{name}.py").read_text(encoding="utf-8")} for name in STYLES])
    differences = [
        f"{name}, patched: {first_difference(expected[name], real)}"
        for name, real in zip(STYLES, answers, strict=True)
        if real != expected[name]
    ]
    return f"{len(STYLES)} patched DAGs", differences
