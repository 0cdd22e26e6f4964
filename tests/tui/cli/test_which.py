from tests.tui.cli.command_lines import NYSE, run

LATE = f"{NYSE} --delay 'T+2 07:00'"


def trade_dates(line):
    return [each["trade_date"] for each in run(f"which {line} --format json").json]


def test_a_delayed_run_reads_only_its_own_window():
    assert trade_dates(f"{LATE} --at '2026-12-02 10:00'") == ["2026-12-02"]
    assert trade_dates(f"{LATE} --at '2026-12-01 18:00' --until '2026-12-03 18:00'") == ["2026-12-02", "2026-12-03"]
    assert "gap" not in run(f"which {LATE} --end 2026-12-04 --at '2026-12-04 10:00'").out


def test_empty_windows_read_none_of_a_span():
    assert "windows are empty" in run("which @hourly --at 2026-07-01 --until 2026-07-02").out


def test_dates_in_use_are_passed_over_only_up_to_a_limit():
    result = run("which --every 1s --interval 1y --start 2024-01-01 --catchup --at 2025-06-01")
    assert (result.status, "at most 1,500" in result.err) == (2, True)
