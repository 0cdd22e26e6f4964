"""The current time. The engine never reads the clock itself."""

import time

from dagwhen.engine.times.instants import SECOND, Instant


def real_time() -> Instant:
    return int(time.time()) * SECOND
