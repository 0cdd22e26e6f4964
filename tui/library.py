"""The open file or folder: reading it, picking from it, noticing when it is saved, and saving to it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dagwhen.engine.errors import InputError
from dagwhen.engine.sources.locate import Place
from dagwhen.engine.sources.source import Source
from dagwhen.tui.jobs import Job
from dagwhen.tui.openings import Opening

if TYPE_CHECKING:
    from dagwhen.tui.app import Explorer

_BAR_WIDTH = 12


class Library:
    def __init__(self, app: "Explorer") -> None:
        self._app = app
        self._opening = Opening()
        self._sources: list[Source] = []
        self._seen: tuple[int, int] | None = None

    def open(self, opening: Opening) -> None:
        if opening.source:
            self._opening, self._sources = Opening(), []
            self._choose(opening.source, opening)
        elif opening.place:
            self._app.jobs.start("read", "Reading", partial(_read, opening), partial(self._offer, opening))

    def browse(self) -> None:
        place = self._opening.place
        if place and (len(self._sources) > 1 or place.name):
            self.open(replace(self._opening, place=Place(place.path), at=None, manual_at=None))
        else:
            self._ask_for_path()

    def _offer(self, opening: Opening, sources: list[Source] | InputError) -> None:
        assert opening.place
        if not sources:
            sources = InputError(f"There is no DAG or schedule in {opening.place.path}.")
        if isinstance(sources, InputError):
            if not self._app.refuse(sources):
                self._ask_for_path(str(opening.place.path), str(sources))
            return
        self._opening, self._sources = opening, sources
        if len(sources) == 1 and not opening.place.path.is_dir():
            self._choose(sources[0], opening)
            return
        from dagwhen.tui.screens.picker import ANOTHER_PLACE, Picker

        def picked(choice: Source | str | None) -> None:
            if isinstance(choice, Source):
                self._choose(choice, opening)
            elif choice == ANOTHER_PLACE:
                self._ask_for_path()
            self._app.show_status()

        self._app.settled_in = True
        self._app.push_screen(Picker(opening.place.path, sources, self._app.jobs), picked)

    def _choose(self, source: Source, opening: Opening) -> None:
        self._seen = _stamp(source.file)
        self._app.editing.open(source, opening)

    def _ask_for_path(self, typed: str = "", error: str = "") -> None:
        from dagwhen.tui.screens.prompts import ask_for_place

        self._app.push_screen(
            ask_for_place(typed, error), lambda place: self.open(Opening(place=place)) if place else None
        )

    def watch(self) -> None:
        """Read the open file again if it has been saved since. The form's edits stay on top."""
        source = self._app.editing.draft.opened
        if source.file and (stamp := _stamp(source.file)) and stamp != self._seen:
            self._seen = stamp
            opening = replace(self._opening, place=Place(source.file))
            self._app.jobs.start("read", "Reading", partial(_read, opening), partial(self._reloaded, source))

    def _reloaded(self, old: Source, sources: list[Source] | InputError) -> None:
        found = (
            [] if isinstance(sources, InputError) else [each for each in sources if each.name == old.name] or sources
        )
        if len(found) == 1 and (found[0].name == old.name or not found[0].problems):
            self._app.editing.reread(found[0])
            self._app.tell(f"Read {old.file} again.")
        else:
            why = (
                sources
                if isinstance(sources, InputError)
                else found[0].problem
                if len(found) == 1
                else f"{old.name} is gone."
            )
            self._app.tell(f"{old.file} has changed, but this is still the earlier version. {why}")

    def save(self) -> None:
        from dagwhen.tui.screens.save import SaveDialog

        editing = self._app.editing
        if editing.error or editing.first is None:
            raise InputError("Mend the timetable before saving it.")
        if editing.first.source.custom:
            raise InputError("A schedule file cannot name a class of your own, since opening one runs no code.")

        def saved(path: Path | None) -> None:
            if path:
                self._seen = _stamp(editing.draft.opened.file)
                self._app.tell(f"Saved to {path}.")

        self._app.push_screen(SaveDialog(editing.first.settings), saved)


def _read(opening: Opening, job: Job) -> list[Source]:
    def progress(files: list[Path]) -> Iterator[Path]:
        for done, file in enumerate(files):
            job.checkpoint()
            job.label = (
                f"Reading {('━' * (_BAR_WIDTH * done // len(files))).ljust(_BAR_WIDTH, '╌')} {done:,}/{len(files):,}"
            )
            yield file

    assert opening.place
    return opening.place.read_with(opening.flags, opening.custom, progress)


def _stamp(file: Path | None) -> tuple[int, int] | None:
    try:
        status = file.stat() if file else None
    except OSError:
        return None  # An editor may be half-way through replacing it.
    return status and (status.st_mtime_ns, status.st_size)
