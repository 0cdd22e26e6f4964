"""Snapshots. After a change that is meant, run pytest --snapshot-update and look at the new SVG files."""

import re

import pytest

from dagwhen.tui.startup import EXAMPLES
from tests.driving import explorer
from tests.tui.explorer.test_looks import Svg


@pytest.mark.parametrize(
    ("example", "keys", "size", "theme"),
    [
        pytest.param("deployment", [], (120, 36), None, id="the-run-whose-sensor-misses-stands-out"),
        pytest.param("deployment", ["l"], (80, 24), "dagwhen-light", id="a-small-light-screen-draws-each-wait"),
        pytest.param("incident", [], (135, 30), None, id="an-outage-leaves-holes-and-a-late-report"),
    ],
)
async def test_look(snapshot, monkeypatch, example, keys, size, theme):
    monkeypatch.chdir(EXAMPLES[example].target().paths[0].path)  # Paths are shown from here.
    async with explorer(example, size, theme) as app:
        await app.burst(*keys)
        svg = re.sub(r"terminal-\d+", "terminal", app.app.export_screenshot(simplify=True))
    assert svg.encode() == snapshot.use_extension(Svg)
