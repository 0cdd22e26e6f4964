"""Snapshots. After a change that is meant, run pytest --snapshot-update and look at the new SVG files."""

import re

import pytest

from dagwhen.tui.startup import EXAMPLES
from tests.driving import explorer
from tests.tui.explorer.test_looks import Svg


@pytest.mark.parametrize(
    ("keys", "size", "theme"),
    [
        pytest.param(["escape"], (120, 36), None, id="the-run-whose-sensor-misses-stands-out"),
        pytest.param(["l"], (80, 24), "dagwhen-light", id="a-small-light-screen-draws-each-wait"),
    ],
)
async def test_look(snapshot, monkeypatch, keys, size, theme):
    monkeypatch.chdir(EXAMPLES["deployment"].target().paths[0].path)  # Paths are shown from here.
    async with explorer("deployment", size, theme) as app:
        await app.burst("/", *"zurich", "enter", *keys)
        svg = re.sub(r"terminal-\d+", "terminal", app.app.export_screenshot(simplify=True))
    assert svg.encode() == snapshot.use_extension(Svg)
