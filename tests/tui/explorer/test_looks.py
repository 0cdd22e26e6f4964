"""Snapshots. After a change that is meant, run pytest --snapshot-update and look at the new SVG files."""

import re

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension

from tests.driving import explorer


class Svg(SingleFileSnapshotExtension):
    file_extension = _file_extension = "svg"


@pytest.mark.parametrize(
    ("example", "size", "theme"),
    [
        pytest.param("thanksgiving", (120, 36), None, id="the-holiday-is-loudest-in-three-panes"),
        pytest.param("thanksgiving", (80, 24), "dagwhen-light", id="a-small-light-screen-is-whole"),
        pytest.param("two-readings", (120, 36), None, id="two-lanes-differ-in-colour"),
    ],
)
async def test_look(snapshot, example, size, theme):
    async with explorer(example, size, theme) as app:
        svg = re.sub(r"terminal-\d+", "terminal", app.app.export_screenshot(simplify=True))
    assert svg.encode() == snapshot.use_extension(Svg)
