"""Background jobs: slow work on threads, where a new job cancels the running one of the same name."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from dagwhen.engine.errors import Cancelled, InputError

T = TypeVar("T")


class BackgroundJob:
    def __init__(self, label: str) -> None:
        self.label = label  # Shown in the footer while the job runs. The job may update it.
        self._cancelled = threading.Event()

    def checkpoint(self, pause: float = 0) -> None:
        """Wait for `pause` seconds, and raise Cancelled as soon as the job is cancelled."""
        if self._cancelled.is_set() or (pause and self._cancelled.wait(pause)):
            raise Cancelled

    def each(self, items: Iterable[T]) -> Iterator[T]:
        """Iterate with a checkpoint before each item."""
        for item in items:
            self.checkpoint()
            yield item

    def cancel(self) -> None:
        self._cancelled.set()


class JobRunner:
    """Runs jobs on daemon threads.

    Textual's thread workers would delay quitting: they are waited for at exit, and building an exchange's calendar
    takes seconds and cannot be interrupted.
    """

    def __init__(self, call_on_ui_thread: Callable[..., Any], on_finish: Callable[[], None] = lambda: None) -> None:
        self._call_on_ui_thread = call_on_ui_thread
        self._on_finish = on_finish
        self.running: dict[str, BackgroundJob] = {}

    def start(
        self, name: str, label: str, work: Callable[[BackgroundJob], T], done: Callable[[T | InputError], None]
    ) -> None:
        """Run `work` on a thread, then `done` on the UI thread, unless the job has been cancelled by then."""
        self.cancel(name)
        job = self.running[name] = BackgroundJob(label)

        def finish(result: T | Exception) -> None:
            if self.running.get(name) is not job:
                return
            del self.running[name]
            if isinstance(result, InputError) or not isinstance(result, Exception):
                done(result)
            elif not isinstance(result, Cancelled):
                raise result
            self._on_finish()

        def run() -> None:
            result: T | Exception
            try:
                result = work(job)
            except Exception as error:
                result = error
            with suppress(RuntimeError):  # The app has quit.
                self._call_on_ui_thread(finish, result)

        threading.Thread(target=run, name=name, daemon=True).start()

    def cancel(self, *names: str) -> None:
        for name in names:
            if job := self.running.pop(name, None):
                job.cancel()
