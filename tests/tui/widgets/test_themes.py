"""Contrast, as WCAG measures it, of every style in every theme on offer."""

import pytest
from textual.app import App
from textual.color import Color
from textual.style import Style
from textual.theme import BUILTIN_THEMES

from dagwhen.tui.widgets.styled_text import StyleName
from dagwhen.tui.widgets.themes import TEXTUAL_THEMES, THEMES, install_themes, remember_theme, resolve_style

SHADES = {style for style in StyleName if style.endswith("_shade")}
MARKS = {
    StyleName.ALTERNATE_WINDOW,
    StyleName.ALTERNATE_SIDE_B,
    StyleName.WEEKEND,
    StyleName.HOLIDAY_WINDOW,
    StyleName.SELECTED_BAND,
    StyleName.SELECTED_HOLIDAY_BAND,
    StyleName.FAINT,
}
WORDS = (
    set(StyleName) - SHADES - MARKS - {StyleName.RULE, StyleName.FAINT_WINDOW, StyleName.HISTOGRAM}
)  # These are meant to recede.
ON_A_MONTH = {StyleName.STRONG, StyleName.NOW, StyleName.HOLIDAY}
NEEDS = [
    *((style, None, 4.5) for style in WORDS),
    *((style, None, 3) for style in MARKS),
    *((style, shade, 3) for style in WORDS for shade in SHADES - {StyleName.MONTH_SHADE}),
    *((style, StyleName.MONTH_SHADE, 3) for style in ON_A_MONTH),
]


def luminance(colour):
    channels = [value / 255 for value in Color.from_rich_color(colour).rgb]
    linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
    return sum(weight * each for weight, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def hard_to_read(theme):
    variables = theme.to_color_system().generate() | theme.variables
    ground = Style(Color.parse(variables["background"]), Color.parse(variables["foreground"]))
    faults = {}
    for style, shade, least in NEEDS:
        resolved = resolve_style(ground, variables, style, shade).rich_style
        dark, light = sorted(map(luminance, (resolved.color, resolved.bgcolor)))
        if (ratio := (light + 0.05) / (dark + 0.05)) < least:
            faults[f"{style} on {shade}"] = round(ratio, 2)
    return faults


def offered():
    app = App()
    install_themes(app)
    return app


@pytest.mark.parametrize("name", [*(theme.name for theme in THEMES), *TEXTUAL_THEMES])
def test_every_style_can_be_read(name):
    assert hard_to_read(offered().available_themes[name]) == {}


def test_no_other_theme_is_offered():
    assert set(offered().available_themes) == {*(theme.name for theme in THEMES), *TEXTUAL_THEMES}
    assert "holiday on None" in hard_to_read(BUILTIN_THEMES["textual-light"])


@pytest.mark.parametrize(("remembered", "used"), [("nord", "nord"), ("ansi-light", "dagwhen-dark")])
def test_a_remembered_theme_is_used_only_if_it_is_on_offer(remembered, used, tmp_path, monkeypatch):
    monkeypatch.setenv("DAGWHEN_CONFIG_DIR", str(tmp_path))
    remember_theme(remembered)
    assert offered().theme == used
