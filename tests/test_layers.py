"""Each part imports only from those below it, and no modules import each other, even inside a function."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    "engine.errors engine.text engine.files engine.limits engine.masking engine.releases",
    "engine.times",
    "engine.cron engine.interpreter",
    "engine.calendars",
    "engine.timetables",
    "engine.timeline",
    "engine.settings",
    "engine.dagfiles engine.prediction",
    "engine.templates",
    "engine.project engine.switch_over engine.airflow_commands",
    "engine.links",
    "engine.history",
    "engine.forecast",
    "engine.rules",
    "engine.queries",
    "engine.upgrade",
    "engine.api engine.plugin",
    "tui.clock tui.widgets tui.startup",
    "tui.explorer tui.board",
    "tui.app",
    "tui.cli",
]
RANKS = {part: rank for rank, layer in enumerate(LAYERS) for part in layer.split()}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for top in ("engine", "tui")
    for path in (ROOT / top).rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield whole if whole.removeprefix("dagwhen.") in FILES else node.module


IMPORTS = {name: set(imported_by(path)) for name, path in FILES.items()}
OWN = {
    name: {each.removeprefix("dagwhen.") for each in names if each.startswith("dagwhen.")}
    for name, names in IMPORTS.items()
    if "." in name
}


def rank(name):
    return RANKS[name] if name in RANKS else rank(name.rpartition(".")[0]) if name else None


def test_every_module_has_a_layer_and_imports_none_above_it():
    assert [name for name in OWN if rank(name) is None] == []
    assert [(name, other) for name, others in OWN.items() for other in others if rank(other) > rank(name)] == []


def test_there_is_no_cycle():
    # The interpreter's parts name the Interpreter that owns them in their annotations, and never import it at run time.
    owner = "engine.interpreter.interpreter"
    graph = {
        name: others - {owner} if name.startswith("engine.interpreter.") else others for name, others in OWN.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(OWN)


@pytest.mark.parametrize(
    ("part", "foreign"),
    [
        ("engine", ("textual", "rich", "click")),
        ("engine.interpreter", ("dagwhen.engine.dagfiles", "dagwhen.engine.settings")),
        ("tui.explorer", ("dagwhen.tui.board",)),
    ],
)
def test_a_part_knows_nothing_of(part, foreign):
    inside = [name for name in IMPORTS if name.startswith(part)]
    assert inside
    assert [(name, each) for name in inside for each in IMPORTS[name] if each.startswith(foreign)] == []


def test_no_public_class_name_is_defined_twice():
    names = Counter(
        node.name
        for path in FILES.values()
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []
