"""Watches files and folders, and reports when a file is saved, added or removed."""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from dagwhen.engine.dagfiles.airflowignore import walk
from dagwhen.engine.errors import InputError
from dagwhen.engine.project.discovery import files_under

_WAKE_UP_MS = 200

_Version = tuple[int, int] | None
"""A file's modification time and size, or None if it does not exist."""

_OUTDATED: _Version = (-1, -1)


class FileWatcher:
    """Both callbacks are called on the watcher's thread."""

    def __init__(self, on_change: Callable[[list[Path]], object], on_error: Callable[[str], object]) -> None:
        self._on_change, self._on_error = on_change, on_error
        self._stopped = threading.Event()

    def watch(self, paths: Collection[Path], since_ns: int, existed: Collection[Path] = ()) -> None:
        """Replace what is watched. A folder stands for the DAG and schedule files under it.

        `since_ns` is when the caller began to read the files. A file saved since then is reported at once, and so is
        one of `existed` that is gone.
        """
        self.stop()
        self._stopped = threading.Event()
        if paths:
            # Not a daemon: Python may abort if it exits while a thread is inside watchfiles' native code.
            threading.Thread(
                target=self._run, args=(paths, since_ns, existed, self._stopped), name="file watcher"
            ).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self, paths: Collection[Path], since_ns: int, existed: Collection[Path], stopped: threading.Event) -> None:
        known, now = _versions(paths), time.time_ns()
        known |= {file: _OUTDATED for file, version in known.items() if version and since_ns < version[0] <= now}
        known |= {file: _OUTDATED for file in existed if known.get(file) is None}
        try:
            for _ in _activity(paths, stopped):
                # Swap files and logs cause activity too, so compare the files that matter.
                before, known = known, _versions(paths)
                changed = [file for file in before | known if before.get(file) != known.get(file)]
                if changed and not stopped.is_set():
                    self._on_change(changed)
        except (OSError, RuntimeError) as error:  # Such as the system's limit on watches.
            if not stopped.is_set():
                self._on_error(f"Files will not be reloaded when you save them: {error}")


def _activity(paths: Collection[Path], stopped: threading.Event) -> Iterator[None]:
    """Yield once watching has begun, and then on every event in a folder that contains one of the paths."""
    import watchfiles  # Imported on this thread, so that the first frame need not wait.

    while not stopped.is_set():
        folders, is_relevant = _folders_to_watch(paths), _event_filter(paths)
        batches = watchfiles.watch(
            *folders,
            watch_filter=is_relevant,
            recursive=False,  # Recursion would include virtual environments and .git.
            stop_event=stopped,
            rust_timeout=_WAKE_UP_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        for count, changes in enumerate(batches):
            if not threading.main_thread().is_alive():
                return
            if changes or count == 0:
                yield
                was_replaced = any(Path(path) in folders for kind, path in changes if kind is watchfiles.Change.deleted)
                if was_replaced or _folders_to_watch(paths) != folders:
                    break


def _folders_to_watch(paths: Collection[Path]) -> set[Path]:
    """Folders are watched and not files, because many editors save by replacing the file."""
    folders = _searched_folders(paths)
    links = [Path(os.path.realpath(file)) for file in _files(paths) if os.path.islink(file)]
    folders |= {path.parent for path in (*paths, *links)}
    resolved = {Path(os.path.realpath(folder)) for folder in folders}
    return {next(each for each in (folder, *folder.parents) if os.path.isdir(each)) for folder in resolved}


def _event_filter(paths: Collection[Path]) -> Callable[[object, str], bool]:
    """Ignore the other files in a folder that is watched only for one path's sake. It may be as busy as /tmp."""
    named = {Path(os.path.realpath(path.parent), path.name) for path in paths}
    named |= {Path(os.path.realpath(path)) for path in (*paths, *filter(os.path.islink, _files(paths)))}
    named |= {parent for path in named for parent in path.parents}
    searched = _searched_folders(paths)
    return lambda _, path: Path(path) in named or Path(path).parent in searched


def _searched_folders(paths: Collection[Path]) -> set[Path]:
    walked = (folder for path in paths if os.path.isdir(path) for folder, _, _ in walk(path, regexp=False))
    return {Path(os.path.realpath(folder)) for folder in walked}


def _files(paths: Collection[Path]) -> set[Path]:
    files = set(paths)
    for folder in filter(os.path.isdir, paths):
        files.discard(folder)
        with suppress(InputError):  # Reading the project reports it.
            files.update(files_under(folder))
    return files


def _versions(paths: Collection[Path]) -> dict[Path, _Version]:
    return {file: _version(file) for file in _files(paths)}


def _version(file: Path) -> _Version:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
