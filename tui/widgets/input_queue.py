"""Letting input through one event at a time.

Textual hands each key to whatever has the focus as the key arrives, while what the key before it set off is
still on its way through other queues. In a burst, as over a slow link, keys would then reach a dialog that has
closed, or miss one that is opening.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from textual import events
from textual.message_pump import MessagePump

_PATIENCE = 1.0  # Seconds that input waits for slow work. It is not started again by each key.
_POLL = 0.004


class InputQueue:
    def __init__(
        self,
        admit: Callable[[events.Event], Awaitable[None]],
        pumps: Callable[[], Sequence[MessagePump]],
        is_catching_up: Callable[[], bool],
    ) -> None:
        """`pumps` gives all that input may set to work, the app first."""
        self._admit, self._pumps, self._is_catching_up = admit, pumps, is_catching_up
        self._waiting: deque[events.Event] = deque()
        self._task: asyncio.Task[None] | None = None
        self._waiting_since: float | None = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def offer(self, event: events.Event) -> None:
        self._waiting.append(event)
        if not self.is_busy:
            self._task = asyncio.create_task(self._serve())
            self._task.add_done_callback(self._raise_in_the_app)

    def _raise_in_the_app(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception():
            self._pumps()[0].call_later(task.result)

    async def _serve(self) -> None:
        while self._waiting:
            await self._catch_up()
            event = self._waiting.popleft()
            self._pumps()[0].call_later(self._admit, event)
            if not isinstance(event, events.MouseMove):
                await self._settle()

    async def _catch_up(self) -> None:
        while self._is_catching_up():
            self._waiting_since = self._waiting_since or time.monotonic()
            while self._is_catching_up():
                if time.monotonic() - self._waiting_since > _PATIENCE:
                    return
                await asyncio.sleep(_POLL)
            await self._settle()  # What was waited for may open a dialog, which has work of its own.
        self._waiting_since = None

    async def _settle(self) -> None:
        """Until every queue has been worked off, and nothing has been put in one meanwhile."""
        deadline, quiet = time.monotonic() + _PATIENCE, 0
        while quiet < 2 and time.monotonic() < deadline:
            app, *others = self._pumps()
            busy = [pump for pump in others if pump.message_queue_size or not pump.is_running]
            for pump in (*busy, app):
                await _worked_off(pump, may_end=pump is not app)
            quiet = 0 if busy or app.message_queue_size else quiet + 1


async def _worked_off(pump: MessagePump, *, may_end: bool) -> None:
    """One that is being removed ends without getting that far, and one that is gone takes no call."""
    reached = asyncio.get_running_loop().create_future()
    if pump.call_later(lambda: reached.set_result(None)):
        ends = [reached, pump.task] if may_end else [reached]
        await asyncio.wait(ends, timeout=_PATIENCE, return_when=asyncio.FIRST_COMPLETED)
