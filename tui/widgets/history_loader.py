"""Loads a run history for a screen in the background, and refreshes it."""

import time
from collections.abc import Callable
from contextlib import suppress

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import user_path
from dagwhen.engine.history.runs import RunHistory
from dagwhen.engine.project.project import LoadRequest
from dagwhen.engine.project.source_argument import is_url
from dagwhen.engine.times.formatting import format_duration
from dagwhen.engine.times.instants import MINUTE, Instant
from dagwhen.tui.clock import real_time
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner

_REFRESH_SECONDS = 60.0
_REST_PER_SECOND_OF_WORK = 10  # A large history is fetched less often, to spare Airflow's API server.


class HistoryLoader:
    """A refresh that fails keeps the history that was loaded before."""

    def __init__(
        self, request: LoadRequest, jobs: JobRunner, changed: Callable[[], object], loaded: RunHistory | None = None
    ) -> None:
        """`changed` is called on the UI thread when there is a new `history` or `error`."""
        self._request, self._jobs, self._changed = request, jobs, changed
        self.history = loaded
        self.error: InputError | None = None
        self._loaded_at: Instant = loaded.until if loaded else 0
        self._next_refresh = time.monotonic() + _REFRESH_SECONDS
        self._file_times = self._modification_times() if loaded else []

    @property
    def has_source(self) -> bool:
        return bool(self._request.history)

    @property
    def problem(self) -> str:
        """A sentence or two for the screen. Empty if all is well."""
        if self.error is None:
            return ""
        if self.history is None:
            return f"The history could not be loaded, so press Ctrl+R to try again. {self.error}"
        age = format_duration(max((real_time() - self._loaded_at) // MINUTE, 1) * MINUTE)
        return f"The history is {age} old, since refreshing it failed. {self.error}"

    def load(self) -> None:
        if not self.has_source:
            return
        request, began, self._file_times = self._request, time.monotonic(), self._modification_times()

        def work(job: BackgroundJob) -> RunHistory:
            from dagwhen.engine.history.sources import earliest_needed, empty_project, read_history

            def progress(done: int, total: int) -> None:
                job.label = job.label and f"Fetching {done:,} of {total:,} runs"

            since = earliest_needed(empty_project(request))
            return read_history(
                request.history,
                since,
                real_time(),
                details=not request.paths,
                progress=progress,
                checkpoint=job.checkpoint,
            )

        def done(result: RunHistory | InputError) -> None:
            now = time.monotonic()
            self._next_refresh = now + max(_REFRESH_SECONDS, (now - began) * _REST_PER_SECOND_OF_WORK)
            if isinstance(result, InputError):
                self.error = result
            else:
                self.history, self.error, self._loaded_at = result, None, real_time()
            self._changed()

        self._jobs.start("history", "" if self.history and not self.error else "Loading the history", work, done)

    def tick(self) -> None:
        """A URL that has never answered is not asked again, since a wrong password could lock the account."""
        if "history" in self._jobs.running:
            return
        is_due = self.history and any(map(is_url, self._request.history)) and time.monotonic() >= self._next_refresh
        if is_due or self._modification_times() != self._file_times:
            self.load()

    def _modification_times(self) -> list[int]:
        times = []
        for source in (each for each in self._request.history if not is_url(each)):
            with suppress(OSError, ValueError):
                times.append(user_path(source).stat().st_mtime_ns)
        return times
