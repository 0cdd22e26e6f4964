import pytest

from tests.tui.commands.lines import NYSE, THIRD_RUN, run


@pytest.mark.parametrize("at", ["'2026-11-26 10:15'", THIRD_RUN["run_id"]])
def test_rerun_takes_an_instant_or_a_run_id(at):
    advice = run(f"rerun {NYSE} --at {at} --format json").json
    assert (advice["run_id"], advice["body"]["logical_date"]) == (THIRD_RUN["run_id"], "2026-11-25T23:00:01+00:00")


def test_rerun_says_when_the_run_is_still_to_come():
    assert ["still to come" in run(f"rerun {NYSE} --at '{day}'").out for day in ("thursday", "last wednesday")] == [
        True,
        False,
    ]
