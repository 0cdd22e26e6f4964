"""Background jobs: slow work on threads, where a new job cancels the running one of the same name."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from dagwhen.engine.errors import Cancelled, InputError

T = TypeVar("T")


class BackgroundJob:
    def __init__(self, label: str) -> None:
        self.label = label  # What to show while it runs. The work may update it.
        self._dropped = threading.Event()

    def checkpoint(self, pause: float = 0) -> None:
        """Raises Cancelled once the job has been dropped, waiting up to `pause` seconds to see."""
        if self._dropped.is_set() or (pause and self._dropped.wait(pause)):
            raise Cancelled

    def each(self, items: Iterable[T]) -> Iterator[T]:
        """With a checkpoint before each."""
        for item in items:
            self.checkpoint()
            yield item

    def drop(self) -> None:
        self._dropped.set()


class JobRunner:
    """Textual's own thread workers are waited for at exit, and building a calendar cannot be interrupted."""

    def __init__(self, call_on_ui_thread: Callable[..., Any], on_finish: Callable[[], None] = lambda: None) -> None:
        self._call = call_on_ui_thread
        self._on_finish = on_finish
        self.running: dict[str, BackgroundJob] = {}

    def start(
        self, name: str, label: str, work: Callable[[BackgroundJob], T], done: Callable[[T | InputError], None]
    ) -> None:
        self.drop(name)
        job = self.running[name] = BackgroundJob(label)

        def finish(outcome: T | Exception) -> None:
            if self.running.get(name) is not job:
                return
            del self.running[name]
            if isinstance(outcome, InputError) or not isinstance(outcome, Exception):
                done(outcome)
            elif not isinstance(outcome, Cancelled):
                raise outcome
            self._on_finish()

        def run() -> None:
            outcome: T | Exception
            try:
                outcome = work(job)
            except Exception as error:
                outcome = error
            with suppress(RuntimeError):  # The app has quit.
                self._call(finish, outcome)

        threading.Thread(target=run, name=name, daemon=True).start()

    def drop(self, *names: str) -> None:
        for name in names:
            if job := self.running.pop(name, None):
                job.drop()
