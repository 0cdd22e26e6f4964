"""The real time, which the engine never reads for itself."""

import time

from dagwhen.engine.times.instants import SECOND, Instant


def real_time() -> Instant:
    return int(time.time()) * SECOND
