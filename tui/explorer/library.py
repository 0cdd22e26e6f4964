"""The open file or folder: reading it, picking from it, noticing when it is saved, and saving to it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.locate import Place
from dagwhen.engine.readers.holidays import holiday_items
from dagwhen.engine.settings.source import WHOLE_FILE, Source
from dagwhen.tui.explorer.openings import Opening
from dagwhen.tui.jobs import Job

if TYPE_CHECKING:
    from dagwhen.tui.app import Explorer

_BAR_WIDTH = 12


class Library:
    def __init__(self, app: "Explorer") -> None:
        self._app = app
        self._opening = Opening()
        self._sources: list[Source] = []
        self._seen: dict[Path, tuple[int, int]] = {}

    def open(self, opening: Opening) -> None:
        if opening.source:
            self._opening, self._sources = Opening(), []
            self._choose(opening.source, opening)
        elif opening.place:
            self._app.jobs.start("read", "Reading", partial(_read, opening), partial(self._offer, opening))

    def browse(self) -> None:
        place = self._opening.place
        if place and (len(self._sources) > 1 or place.name):
            self.open(replace(self._opening, place=Place(place.path), at=None, manual=None))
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
        from dagwhen.tui.dialogs.picker import ANOTHER_PLACE, Picker

        def picked(choice: Source | str | None) -> None:
            if isinstance(choice, Source):
                self._choose(choice, opening)
            elif choice == ANOTHER_PLACE:
                self._ask_for_path()
            self._app.show_status()

        self._app.settled_in = True
        self._app.push_screen(Picker(opening.place.path, sources, self._app.jobs), picked)

    def _choose(self, source: Source, opening: Opening) -> None:
        self._seen = {}
        self._app.editing.open(source, opening)
        self.watch()

    def _ask_for_path(self, typed: str = "", error: str = "") -> None:
        from dagwhen.tui.dialogs.prompts import ask_for_place

        self._app.push_screen(
            ask_for_place(typed, error), lambda place: self.open(Opening(place=place)) if place else None
        )

    def watch(self) -> None:
        """Read the open file or its holiday lists again if they have been saved. The form's edits stay on top."""
        editing = self._app.editing
        source = editing.draft.opened
        lists = [each for each in holiday_items(editing.draft.values.get("holidays", "")) if isinstance(each, Path)]
        stamps = {file: stamp for file in (source.file, *lists) if file and (stamp := _stamp(file))}
        changed = [file for file, stamp in stamps.items() if self._seen.get(file, stamp) != stamp]
        self._seen |= stamps
        if source.file and source.file in changed:
            opening = replace(self._opening, place=Place(source.file))
            self._app.jobs.start("read", "Reading", partial(_read, opening), partial(self._reloaded, source))
        elif changed:
            editing.reread(source, f"Read {changed[0]} again.")

    def _reloaded(self, old: Source, sources: list[Source] | InputError) -> None:
        found = (
            [] if isinstance(sources, InputError) else [each for each in sources if each.name == old.name] or sources
        )
        editing = self._app.editing
        if len(found) == 1 and (editing.first is None or all(key != WHOLE_FILE for key, _ in found[0].problems)):
            kept = " Your edits in the form still apply." if editing.draft.edits else ""
            editing.reread(found[0], f"Read {old.file} again.{kept}")
            return
        why = (
            sources
            if isinstance(sources, InputError)
            else found[0].problem
            if len(found) == 1
            else f"{old.name} is gone."
        )
        self._app.tell(f"{old.file} has changed, but this is still the earlier version. {why}")

    def save(self) -> None:
        from dagwhen.tui.dialogs.save import SaveDialog

        editing = self._app.editing
        if editing.error or (forecast := editing.shown) is None:
            raise InputError("The timetable has an error. Correct it before saving.")
        if forecast.source.custom:
            raise InputError("A schedule file cannot name a class of your own, since opening one runs no code.")

        def saved(path: Path | None) -> None:
            if path:
                self._seen.pop(path, None)  # Our own change is no news.
                self._app.tell(f"Saved to {path}.")

        self._app.push_screen(SaveDialog(forecast.settings, editing.lane), saved)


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
