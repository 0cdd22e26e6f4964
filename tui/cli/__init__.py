"""The `dagwhen` command."""

from dagwhen.tui.cli.process import run

_INTERRUPTED = 130


def main() -> int:
    try:
        return run()
    except KeyboardInterrupt:
        return _INTERRUPTED
