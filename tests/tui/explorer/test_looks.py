"""Snapshots. After a change that is meant, run pytest --snapshot-update and look at the new SVG files."""

import re

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension

from tests.driving import explorer


class Svg(SingleFileSnapshotExtension):
    file_extension = _file_extension = "svg"


@pytest.mark.parametrize(
    ("example", "size", "theme", "keys"),
    [
        pytest.param("thanksgiving", (120, 36), None, "", id="the-selected-holiday-window-outshines-the-others"),
        pytest.param("thanksgiving", (80, 24), "dagwhen-light", "zz", id="a-small-light-screen-shows-an-early-close"),
        pytest.param("two-readings", (120, 36), None, "", id="two-sides-differ-in-colour"),
        pytest.param("incident", (120, 36), None, "/sessions\n\n[", id="a-hole-stands-out-among-real-runs"),
    ],
)
async def test_look(snapshot, example, size, theme, keys):
    async with explorer(example, size, theme) as app:
        await app.press(*("enter" if key == "\n" else key for key in keys))
        svg = re.sub(r"terminal-\d+", "terminal", app.app.export_screenshot(simplify=True))
    assert svg.encode() == snapshot.use_extension(Svg)
