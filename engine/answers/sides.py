"""Setting one schedule beside another."""

from dataclasses import replace

from dagwhen.engine.forecast import Forecast
from dagwhen.engine.settings.source import Source
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.wording import iso


def paired_run(forecast: Forecast, run: Run) -> Run | None:
    """The run of `forecast` to set beside another schedule's: the one created nearest to it."""
    timeline = forecast.timeline
    position = timeline.position_at(run.run_after)
    neighbours = [each for at in (position, position - 1) if (each := timeline.run(at))]
    return min(neighbours, key=lambda each: abs(each.run_after - run.run_after), default=None)


def on_the_same_clock(old: Forecast, new: Source) -> Source:
    """One `now` for both sides, though a wall time would read differently in the new one's zone."""
    if "now" not in new.stated or new.stated["now"] != old.source.stated.get("now"):
        return new
    return replace(new, stated={**new.stated, "now": iso(old.settings.now)})
