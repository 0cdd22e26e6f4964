"""One cron, or several."""

from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.cron.expression import AIRFLOW_PRESETS
from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.schedules import parse_crons
from dagwhen.engine.settings.code_writer import CodeWriter, borrowed
from dagwhen.engine.settings.fields import Field, Group, Shape
from dagwhen.engine.settings.kinds.kind import Basis
from dagwhen.engine.settings.kinds.ticking import TickingKind
from dagwhen.engine.settings.reading import INTERVAL, NAMED_AT, READING, RUN_IMMEDIATELY, RUN_WITHIN, Reading
from dagwhen.engine.timetables.protocol import Timetable
from dagwhen.engine.timetables.ticks.cron import CronTicks

# fmt: off
CRON = Field("cron", "Cron", "A cron string, a preset such as @daily, @once or none. Put ; between several.",
             Group.WHEN, "CRON", Shape.LIST, suggest=lambda: AIRFLOW_PRESETS, unset="")
# fmt: on


class CronKind(TickingKind):
    label = "Cron"
    help = "At the times in a cron string, such as 06:00 daily."
    fields = (CRON, READING, INTERVAL, NAMED_AT, RUN_IMMEDIATELY, RUN_WITHIN)
    named_by = ("cron",)
    starter: ClassVar[Mapping[str, str]] = {"cron": "0 6 * * *"}

    def __init__(self, basis: Basis) -> None:
        self.crons = basis.stated.read("cron", parse_crons, ())
        super().__init__(basis)
        if len(self.crons) > 1 and self.reading is Reading.INTERVAL:
            raise InputError("Airflow has no interval reading for several crons. Use trigger.", "reading")
        if len(self.crons) > 1:
            self.assumptions += borrowed(self.release, "MultipleCronTriggerTimetable")

    def _bare_reading(self, basis: Basis) -> Reading:
        return Reading.TRIGGER if len(self.crons) > 1 else super()._bare_reading(basis)

    @property
    def summary(self) -> str:
        return self._summary_of("; ".join(cron.text for cron in self.crons))

    def timetable(self) -> Timetable:
        if len(self.crons) > 1:
            from dagwhen.engine.timetables.several_crons import SeveralCrons

            return SeveralCrons(self.crons, self.zone, self.interval, self.run_immediately)
        return self._read(CronTicks(self.crons[0], self.zone))

    def code(self, writer: CodeWriter) -> str:
        crons, eager = [writer.string(cron.text) for cron in self.crons], self.run_immediately
        if self.reading is Reading.INTERVAL:
            return writer.call(
                "airflow.timetables.interval", "CronDataIntervalTimetable", *crons, timezone=writer.zone()
            )
        return writer.call(
            "airflow.timetables.trigger",
            "MultipleCronTriggerTimetable" if len(crons) > 1 else "CronTriggerTimetable",
            *crons,
            timezone=writer.zone(),
            interval=self.interval and writer.period(self.interval),
            run_immediately=eager if isinstance(eager, bool) else writer.period(eager),
        )
