"""The `dagwhen` command."""

_INTERRUPTED = 130


def main() -> int:
    # Nothing is imported before this point, so that Ctrl+C is quiet from the first moment.
    try:
        from dagwhen.tui.commands.process import run

        return run()
    except KeyboardInterrupt:
        return _INTERRUPTED
