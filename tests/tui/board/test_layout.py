"""The board's page, without an app."""

from dataclasses import replace

import pytest
from rich.cells import cell_len

from dagwhen.engine.queries.overview import apply_what_ifs, identity_of
from dagwhen.engine.queries.quiet_slots import running_dags
from dagwhen.engine.settings.dag_facts import Arguments, AssetCondition, Outlet, TriggerTask
from dagwhen.engine.settings.spec import SCHEDULE, SettingNote
from dagwhen.engine.times.instants import EPOCH, HORIZON, HOUR
from dagwhen.tui.board import layout
from dagwhen.tui.board.inspector import inspector_lines
from dagwhen.tui.board.layout import BoardSize, lay_out, row_context
from dagwhen.tui.board.view import BoardView, BoardZoom, RowList
from dagwhen.tui.widgets.styled_text import text_of
from tests.linked_dags import NOW, SITE, dag, sensor
from tests.overviews import overview_of, with_forecast
from tests.support import at

INGEST = dag("ingest", "0 1 * * *", facts={"outlets": (Outlet("load", SITE, "s3://raw"),)})
SHOP = overview_of(
    INGEST,
    dag("marts", "0 4 * * *", sensor("ingest", 3 * HOUR), facts={"triggers": (TriggerTask("go", SITE, "audit"),)}),
    dag("report", "0 6 * * *", sensor("marts", HOUR, task="winter", upstream_task="build"), tz="Europe/Zurich"),
    dag("weekly", "0 1 * * 1"),
    dag("ended", "@daily", end="2025-11-01"),
    dag("index", "@assets", facts={"assets": ("s3://raw",)}),
    dag("audit", "none"),
    dag("by_hand", "none"),
    replace(dag("legacy"), problems=(SettingNote(SCHEDULE, "Its Variable has no default."),)),
)
SUMMER = at("2026-07-01T12:00Z")


def viewing(overview=SHOP, name=None):
    return BoardView(RowList(overview), overview.named(name)[0] if name else None)


def page(view, width=100, height=19):
    return [text_of(line) for line in lay_out(loaded(view, width), BoardSize(width, height)).lines]


def loaded(view, width=100):
    return replace(view, load=running_dags(view.overview, view.entries_in_load, row_context(view, width).axis.edges))


def row(lines, text):
    return next(line for line in lines if text in line)


def inspector(view, width=60):
    return [text_of(line) for line in inspector_lines(loaded(view), view.selected, row_context(view, 100).axis, width)]


def inspected(overview, name, at=None):
    return " ".join(" ".join(inspector(viewing(overview, name).at(at))).split())


def test_runs_stand_under_their_hour_and_their_bar():
    lines = page(viewing())
    ruler = row(lines, "schedule")
    assert row(lines, "marts").index("●") == ruler.index("00") + 8
    bars = lines[lines.index(ruler) - 1]
    dots = {line.index("●") for line in lines[:-1] if "●" in line}
    assert {column for column, char in enumerate(bars) if char in "▁▂▃▄▅▆▇█"} == dots


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("weekly", "Mon 5 Jan →"),
        ("ended", "← last run Sun 2 Nov 2025"),
        ("index", "after ingest"),
        ("audit", "triggered by marts"),
        ("by_hand", "only when triggered"),
        ("? legacy", "Its Variable has no default."),
        ("✖ report", "0 6 * * * Zurich"),
    ],
)
def test_a_row_says_what_it_cannot_draw(name, words):
    assert words in row(page(viewing()), f" {name} ")


def test_a_dense_dag_has_its_count():
    assert row(page(viewing(overview_of(dag("dense", "*/5 * * * *")))), "dense").endswith("••• ×288")


def test_only_the_runs_that_miss_are_crossed():
    march = replace(viewing().at(at("2026-03-15T00:00Z")), zoom=BoardZoom.MONTH)
    runs = [char for char in row(page(march), "report")[4:] if char in "●✖"]
    assert "".join(runs) == "●" * 29 + "✖" * 2
    assert "✖ no matching run in marts" in row(page(viewing().at(SUMMER)), "report")


def test_links_go_upstream_first_and_each_wait_joins_its_two_runs():
    view = viewing(name="marts").at(SUMMER)
    lines = page(view.show_links(view.selected))
    ingest, marts, wait, audit, trigger, local, miss = lines[lines.index(row(lines, "schedule")) + 1 :][:7]
    assert [line[:11].strip() for line in (ingest, marts, local, audit)] == [
        "↑   ingest",
        "▌   marts",
        "↓ ✖ report",
        "↓   audit",
    ]
    assert (wait.index("◦"), wait.index("╯")) == (ingest.index("●"), marts.index("●"))
    assert "created 3h earlier" in wait
    assert miss.rindex("✖") == local.rindex("✖")
    assert "asks for Tue 03:00, not 04:00" in miss
    assert "→ started by marts" in trigger


def test_a_long_wait_an_upstream_elsewhere_and_a_cycle_are_drawn():
    early = dag("early", "0 1 * * *", sensor("late", -8 * HOUR), sensor("elsewhere", task="other"))
    view = viewing(overview_of(early, dag("late", "0 9 * * *", sensor("early", 8 * HOUR))), "early")
    lines = page(view.show_links(view.selected))
    assert "╰┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄◦ waits 8h" in row(lines, "for late").replace("created 8h later: it waits", "waits 8h")
    assert "elsewhere is not among the DAGs" in row(lines, "? waits for elsewhere")


def test_a_tall_page_shows_the_selected_dags_links_below_the_rows():
    assert "waits for ingest" in "".join(page(viewing(name="marts"), height=40))
    assert "upstream first" not in "".join(page(viewing(name="weekly"), height=40))


def test_a_what_if_is_marked_with_what_it_breaks():
    overview = apply_what_ifs(SHOP, {identity_of(INGEST): {"cron": "0 2 * * *"}})
    lines = page(viewing(overview))
    assert "↯ What-if on ingest breaks 1 sensor" in lines[1]
    assert "0 2 * * *" in row(lines, "ingest*")
    assert [line[4:9] for line in lines[2:-1] if line[2:3] == "↯"] == ["marts"]
    assert "Cron: 0 1 * * * → 0 2 * * *" in inspected(overview, "ingest")
    assert "Broken by the what-if ✖ wait waits in vain for ingest" in inspected(overview, "marts")


def tagged(name, *tags, owner=None):
    return dag(name, "@daily", facts={"arguments": Arguments({"tags": tags, "default_args": {"owner": owner}})})


SEARCHED = overview_of(
    tagged("a_sales_mart", owner="Finance"),
    tagged("finance_report", "sales"),
    tagged("sales_eu"),
    tagged("sales", "source", owner="shop"),
    dag("by_hand", "none"),
    dag("waiting", "0 3 * * *", sensor("sales")),
)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("SALES", "sales sales_eu a_sales_mart finance_report"),
        ("finance", "finance_report a_sales_mart"),
        ("tag:sales", "finance_report"),
        ("owner:fin mart", "a_sales_mart"),
        ("sales shop", "sales"),
        ("manual", "by_hand"),
        ("sensor-misses", "waiting"),
        ("finrep", "finance_report"),
        ("reprot", "finance_report"),
        ("zz", ""),
        ("[^\\", ""),
    ],
)
def test_the_filter_puts_an_exact_name_first_and_is_loose_only_if_nothing_else_matches(text, names):
    view = viewing(SEARCHED, "by_hand").filtered(text)
    assert [entry.name for entry in view.listing.entries] == names.split()
    assert not names or view.selected.name == names.split()[0]


PIPELINE = (
    dag("ingest", "0 1 * * *", takes="150m"),
    dag("mart", "0 2 * * *", sensor("ingest", HOUR), takes="2h"),
    dag("report", "0 5 * * *", sensor("mart", 3 * HOUR), takes="100m", ready_by="07:00"),
    dag("slow", "0 */2 * * *", takes="5h", max_active_runs="1"),
)


def hours(line, ruler, count):
    """At two columns an hour."""
    return line[ruler.index("00") :][: 2 * count]


def test_runs_are_bars_with_their_waits_and_the_chain_that_decides_a_deadline_stands_out():
    overview = with_forecast(overview_of(*PIPELINE))
    lines = page(viewing(overview, "slow"))
    drawn = {name: hours(row(lines, f" {name} "), row(lines, "schedule"), 8) for name in ("ingest", "mart", "report")}
    assert drawn == {"ingest": "  ━━━━●         ", "mart": "    ┄┄┄━━━● wait", "report": "          ┄━━━! "}
    assert "waits 1h30m for ingest" in row(lines, " mart ")
    assert "! 10m late for 07:00" in row(lines, " report ")
    assert "○" in row(lines, " slow ")
    lines = page(viewing(overview, "report"))
    assert ["═" in row(lines, f" {name} ") for name in ("ingest", "mart", "report", "slow")] == [True] * 3 + [False]
    assert (
        "Ready by 07:00 on Thu 1 Jan ! Will end at 07:10, 10 min late. "
        "01:00–03:30 ingest 03:30–05:30 mart 05:30–07:10 report"
    ) in inspected(overview, "report")


def test_the_time_cursor_lists_what_runs_and_waits_then():
    text = inspected(with_forecast(overview_of(*PIPELINE[:3])), "report", NOW + 3 * HOUR)
    assert text.startswith(
        "Thu 1 Jan 03:00 to 03:30 UTC ● ingest 01:00–03:30 ● mart 02:00–05:30, waits for ingest until 03:30 Runs at"
    )
    assert "Nothing starts or runs." in inspected(SHOP, "marts", NOW + 12 * HOUR)


def test_the_time_cursor_goes_over_the_edge_to_the_next_day_and_back():
    view = viewing().at(NOW + 23 * HOUR + HOUR // 2)
    later = view.move_cursor(row_context(view, 100).axis, 1)
    assert (later.time_cursor, later.days.start) == (NOW + 24 * HOUR, view.days.stop)
    assert later.move_cursor(row_context(later, 100).axis, -1).days == view.days


def test_frequent_dags_can_be_left_out_of_the_load():
    view = viewing(overview_of(dag("often", "*/5 * * * *"), dag("hourly", "@hourly"), dag("daily", "0 6 * * *")))
    assert (max(loaded(view).load.counts), min(loaded(view).load.counts)) == (3, 1)
    assert sum(loaded(replace(view, hides_frequent=True)).load.counts) == 1


def test_a_sensor_that_never_finds_its_run_does_not_cover_the_row():
    lines = page(viewing(with_forecast(overview_of(INGEST, dag("lost", "0 4 * * *", sensor("ingest"))))).shift_days(1))
    assert row(lines, " lost ").split("in 4h")[1].split() == ["✖", "no", "matching", "run", "in", "ingest"]


def test_a_run_that_an_asset_starts_is_drawn_as_far_as_the_forecast_goes():
    ingest = dag("ingest", "0 1 * * *", facts={"outlets": (Outlet("load", SITE, "s3://raw"),)})
    condition = {"assets": ("s3://raw",), "asset_condition": AssetCondition(True, ("s3://raw",))}
    view = viewing(with_forecast(overview_of(ingest, dag("index", "@assets", facts=condition))))
    assert row(page(view), " index ").index("●") == row(page(view), " ingest ").index("●")
    assert "not forecast" in row(page(replace(view, zoom=BoardZoom.MONTH).shift_days(1)), " index ")


def test_the_inspector_names_links_by_task():
    text = inspected(SHOP, "marts")
    assert "Next Thu 1 Jan 04:00 UTC, in 4h Cron 0 4 * * * File dags.py:1" in text
    assert "Waits for ✓ ingest, by wait Waited for by ✖ report, by winter Misses 210 of 365 runs" in text
    assert "Starts → audit, by go" in text
    assert "Waits for ✖ marts.build, by winter" in inspected(SHOP, "report")


@pytest.mark.parametrize("zoom", BoardZoom)
@pytest.mark.parametrize(("width", "height"), [(80, 15), (78, 33), (118, 21), (146, 57), (60, 10)])
def test_every_line_fits(zoom, width, height):
    names = ["a", "日本語の名前" * 9, "[/x] " + "long_" * 30, *(f"dag_{number}" for number in range(70))]
    overview = overview_of(*(dag(name, "@daily", sensor(names[at - 1], HOUR)) for at, name in enumerate(names[:8])))
    view = replace(viewing(overview, "a"), zoom=zoom, notice="trouble " * 40)
    for each in (view, view.show_links(view.selected)):
        lines = page(each, width, height)
        assert len(lines) == height
        assert max(map(cell_len, lines)) <= width
    assert max(map(cell_len, inspector(view.select(overview.entries[2]).at(NOW), width))) <= width


@pytest.mark.parametrize("zoom", BoardZoom)
def test_the_ends_of_time_are_never_passed(zoom):
    for instant, step in ((EPOCH, -1), (HORIZON - 1, 1)):
        view = (
            replace(viewing(overview_of(dag("up", "@daily"))), zoom=zoom).at(instant).shift_days(step).shift_days(step)
        )
        assert EPOCH <= lay_out(view, BoardSize(80, 15)).context.axis.edges[-(step > 0)] <= HORIZON


def test_a_month_on_from_the_31st_is_the_next_month():
    view = replace(viewing().at(at("2026-01-31T12:00Z")), zoom=BoardZoom.MONTH)
    assert "February 2026" in page(view.shift_days(1))[0]


def test_only_the_rows_in_sight_are_drawn(monkeypatch):
    drawn, entry_row = [], layout.entry_row
    monkeypatch.setattr(layout, "entry_row", lambda *given, **more: drawn.append(given) or entry_row(*given, **more))
    view = viewing(overview_of(*(dag(f"dag_{number:03}", "@daily") for number in range(200)), checked=False))
    lines = page(view.move_selection(500).scrolled_to_selection(14))
    assert len(drawn) == 14
    assert lines[-2].startswith("▌   dag_199")
    assert lines[-2].endswith("▐")
