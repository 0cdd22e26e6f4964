from tests.tui.cli.command_lines import NYSE, THIRD_RUN, run


def test_manual_in_each_format():
    command = f"manual {NYSE} --at '2026-11-28 10:00'"
    assert run(f"{command} --format json").json == THIRD_RUN | {
        "run_id": "manual__2026-11-28T15:00:00+00:00",
        "run_after": "2026-11-28T10:00:00-05:00",
        "logical_date": "2026-11-28T10:00:00-05:00",
        "ds": "2026-11-28",
        "same_window_as": THIRD_RUN["run_id"],
    }
    assert run(f"{command} --via cli --format csv").out.endswith("2026-11-28T10:00:00-05:00,,,,,,,XNYS,,,\n")
    assert run(f"{command} --logical-date None --format json").json["ds"] is None
    assert "airflow tasks clear" in run(f"{command} --logical-date '2026-11-25 18:00'").out
