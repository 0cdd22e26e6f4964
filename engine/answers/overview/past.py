"""A schedule's runs had it been on since its start date, which is how its links take it."""

from dagwhen.engine.forecast import Forecast
from dagwhen.engine.lazy import lazy
from dagwhen.engine.project.links.history import History
from dagwhen.engine.timeline.timeline import Timeline
from dagwhen.engine.times.instants import DAY, HORIZON, Instant, within_limits

_RECENT = 70 * DAY


class Past:
    def __init__(self, forecast: Forecast) -> None:
        self._forecast = forecast

    def since(self, instant: Instant) -> Forecast:
        """One that is right from this instant on."""
        recent, holds_from = self._recent
        return recent if instant >= holds_from else self._whole

    @lazy
    def _whole(self) -> Forecast:
        return Forecast(self._forecast.settings, History(self._forecast).timeline)

    @lazy
    def _recent(self) -> tuple[Forecast, Instant]:
        """A cron ticks alike wherever it is begun, and each year's clock changes take time to go through."""
        settings = self._forecast.settings
        earliest, begins = settings.restriction.earliest, within_limits(settings.now - _RECENT)
        if not settings.kind.crons or (earliest is not None and earliest >= begins):
            return self._whole, HORIZON
        restriction = settings.restriction._replace(earliest=begins, catchup=True)
        timeline = Timeline(self._forecast.timetable, restriction, begins, release=settings.release)
        second = timeline.run(2)
        return Forecast(settings, timeline), second.run_after if second else HORIZON
