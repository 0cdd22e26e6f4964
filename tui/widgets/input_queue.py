"""A queue that delivers keys and clicks one at a time, each after the previous one has taken effect.

Textual sends a key to whichever widget has the focus when the key arrives, even if the previous key's messages are
still being processed. When keys arrive in a burst, as over a slow connection, they would reach a dialog that has
closed, or miss one that is opening.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

_MAX_WAIT = 1.0  # Seconds that input waits for slow work. Further keys do not restart the wait.
_POLL_INTERVAL = 0.004


class InputQueue:
    def __init__(
        self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]], is_blocked: Callable[[], bool]
    ) -> None:
        """`is_blocked` says whether a screen is doing background work that the next key depends on."""
        self._app, self._deliver, self._is_blocked = app, deliver, is_blocked
        self._events: deque[events.Event] = deque()
        self._task: asyncio.Task[None] | None = None
        self._blocked_since: float | None = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def put(self, event: events.Event) -> None:
        self._events.append(event)
        if not self.is_busy:
            self._task = asyncio.create_task(self._deliver_all())
            self._task.add_done_callback(self._reraise_in_app)

    def _reraise_in_app(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception():
            self._app.call_later(task.result)

    async def _deliver_all(self) -> None:
        while self._events:
            await self._wait_until_unblocked()
            event = self._events.popleft()
            self._app.call_later(self._deliver, event)
            if not isinstance(event, events.MouseMove):
                await self._wait_until_idle()

    async def _wait_until_unblocked(self) -> None:
        while self._is_blocked():
            self._blocked_since = self._blocked_since or time.monotonic()
            while self._is_blocked():
                if time.monotonic() - self._blocked_since > _MAX_WAIT:
                    return
                await asyncio.sleep(_POLL_INTERVAL)
            await self._wait_until_idle()  # The finished work may open a dialog, which has work of its own.
        self._blocked_since = None

    async def _wait_until_idle(self) -> None:
        """Wait until the message queues of the app, its screens and their widgets are empty twice in a row."""
        app, deadline, idle_rounds = self._app, time.monotonic() + _MAX_WAIT, 0
        while idle_rounds < 2 and app.is_running and time.monotonic() < deadline:
            nodes = [*app.screen_stack, *(app.screen.walk_children() if app.screen_stack else ())]
            busy = [node for node in nodes if node.message_queue_size or not node.is_running]
            for pump in (*busy, app):
                await _drain(pump, may_be_removed=pump is not app)
            idle_rounds = 0 if busy or app.message_queue_size else idle_rounds + 1


async def _drain(pump: MessagePump, *, may_be_removed: bool) -> None:
    """Wait until the messages now in the queue have been handled, or the widget has been removed."""
    drained = asyncio.get_running_loop().create_future()
    if pump.call_later(lambda: drained.set_result(None)):
        ends = [drained, pump.task] if may_be_removed else [drained]
        await asyncio.wait(ends, timeout=_MAX_WAIT, return_when=asyncio.FIRST_COMPLETED)
