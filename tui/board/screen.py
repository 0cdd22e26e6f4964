"""The board screen: every schedule of a project on one time axis."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Input

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.rerun_script import script_lines
from dagwhen.engine.project.project import LoadRequest
from dagwhen.engine.queries.audit import repair_steps
from dagwhen.engine.queries.overview import OverviewEntry, identity_of
from dagwhen.engine.queries.quiet_slots import RunningDags, running_dags
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted, listed, printable, printable_lines
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.board import keys
from dagwhen.tui.board.inspector import inspector_lines
from dagwhen.tui.board.labels import list_some
from dagwhen.tui.board.layout import BoardSize, board_title, body_lines, lay_out, row_context
from dagwhen.tui.board.loader import ProjectLoader
from dagwhen.tui.board.panes import FilterBar, RowsPane
from dagwhen.tui.board.progressive_read import Throttle
from dagwhen.tui.board.view import BoardView, RowList
from dagwhen.tui.widgets.jobs import BackgroundJob
from dagwhen.tui.widgets.keys import Shortcut, bindings, prioritize_mentioned
from dagwhen.tui.widgets.line_view import InspectorPane
from dagwhen.tui.widgets.main_screen import ExplorerClosed, MainScreen, OpenExplorer

_WIDE = 120
_LINES_AROUND_ROWS = 9


class BoardScreen(MainScreen):
    AUTO_FOCUS = "#rows"
    BINDINGS: ClassVar[list[BindingType]] = bindings(keys.KEYS)

    def __init__(self, request: LoadRequest) -> None:
        super().__init__()
        self.rows, self.inspector = RowsPane("rows"), InspectorPane("inspector")
        self._panes = Container(self.rows, self.inspector, id="board")
        self._throttle = Throttle()
        self.loader = ProjectLoader(request, self.jobs, self.watcher, self._throttle, self)
        self.view = BoardView(RowList(self.loader.original))
        self._what_ifs = self.loader.what_ifs
        self._filter: FilterBar | None = None
        self._load_inputs: tuple[RowList, bool, tuple[Instant, ...]] | None = None
        self._is_untouched = True  # Until the user moves, the board goes to whatever is most wrong.
        self._pending_open: OverviewEntry | None = None  # Enter was pressed on it while the project was loading.

    def compose(self) -> ComposeResult:
        yield self._panes
        yield self.footer

    def on_mount(self) -> None:
        self.loader.start()
        self.update_footer()

    def on_unmount(self) -> None:
        self.view.overview.project.close()

    # What MainScreen needs to know.

    def available_keys(self) -> Sequence[Shortcut]:
        if self._filter:
            return keys.FILTER_KEYS
        view, is_linked = self.view, self.view.listing.linked_to is not None
        entry, has_cursor = view.selected, view.time_cursor is not None
        unavailable = [keys.BACK] * (not is_linked and not view.listing.filter and not has_cursor)
        unavailable += [keys.COPY] * (not entry or not any(each.note.fix for each in entry.warnings_and_errors))
        unavailable += [keys.COPY_ALL, keys.REFRESH] * (not self.loader.history.has_source)
        unavailable += [keys.EDIT] * (not entry or not entry.spec.file)
        unavailable += [keys.LINKS] * (is_linked or not view.overview.links.links)
        unavailable += [keys.RESET] * (not self._what_ifs.changes) + [keys.SAVE] * (not self.unsaved_files)
        unavailable += [key for key, step in ((keys.UNDO, -1), (keys.REDO, 1)) if not self._what_ifs.can_step(step)]
        placeholders = {
            "zoom": view.zoom,
            "back": "hide cursor" if has_cursor else "all DAGs",
            "frequent": "show hourly" if view.hides_frequent else "hide hourly",
            "reset": "reset" if view.selected and view.selected.original else "reset all",
        }
        available = (key for key in keys.KEYS if key not in unavailable)
        worded = (key._replace(footer_text=key.footer_text.format(**placeholders)) for key in available)
        return prioritize_mentioned(worded, f"{view.notice} {self.inspector.visible_text}")

    def help_sections(self) -> Mapping[str, Iterable[tuple[str, str]]]:
        return {
            "Keys": [(key.label, key.help) for key in keys.KEYS] + [("Tab", "Focus the inspector, to scroll it")],
            "On the board": keys.GLYPHS,
        }

    @property
    def opened_path(self) -> Path | None:
        return next((each.path for each in self.view.overview.project.request.paths), None)

    @property
    def progress_label(self) -> str:
        return next((job.label for job in self.jobs.running.values() if job.label), "")

    @property
    def is_blocking_input(self) -> bool:
        return "what-if" in self.jobs.running or ("read" in self.jobs.running and not self.view.overview.entries)

    def reopen_commands(self) -> list[str]:
        return self._what_ifs.commands

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._filter is None or action in ("step_row", "step_page", "back", "keep_filter")

    # Painting the view.

    @property
    def _rows_size(self) -> BoardSize:
        return BoardSize(*self.rows.size)

    @property
    def _height(self) -> int:
        return len(body_lines(self.view, self._rows_size))

    def _move(self, view: BoardView) -> None:
        """Show the result of a user's action, and keep the selected row visible."""
        self._user_moved()
        self._show(view.scrolled_to_selection(len(body_lines(view, self._rows_size))))

    def _user_moved(self) -> None:
        self._throttle.key_pressed()
        self._is_untouched = False

    def _show(self, view: BoardView) -> None:
        before, self.view = self.view.selected, view.scrolled(view.top, len(body_lines(view, self._rows_size)))
        if not self.rows.size.area or ("read" in self.jobs.running and not view.overview.entries):
            return
        view, page = self.view, lay_out(self.view, self._rows_size)
        self.rows.show_page(page, board_title(view))
        if selected := view.selected:
            if before and identity_of(before.spec) != identity_of(selected.spec):
                self.inspector.scroll_home(animate=False, immediate=True)
            lines = inspector_lines(view, selected, page.context.axis, self.inspector.size.width - 1)
            self.inspector.show(lines, selected.name)
        else:
            self.inspector.show(())
        self.update_footer()
        if self._load_inputs != (wanted := (view.listing, view.hides_frequent, page.context.axis.edges)):
            self._load_inputs = wanted
            self.jobs.start("load", "", partial(self._compute_load, view, self._rows_size), self._show_load)

    def _compute_load(self, view: BoardView, room: BoardSize, job: BackgroundJob) -> RunningDags:
        """Runs on a thread. It also lays out the previous and next pages, so that their rows are cached."""
        for step in self._throttle.each(job, (1, -1)):
            lay_out(view.shift_days(step), room)
        entries = self._throttle.each(job, view.entries_in_load)
        return running_dags(view.overview, entries, row_context(view, room.width).axis.edges)

    def _show_load(self, load: RunningDags | InputError) -> None:
        self._show(replace(self.view, load=None if isinstance(load, InputError) else load))

    def _arrange_panes(self) -> None:
        """Put the inspector beside the rows on a wide screen, unless all the rows fit above it."""
        width, height = self.app.size
        is_few = self.loader.is_loaded and len(self.view.overview.selected) <= height * 2 // 3 - _LINES_AROUND_ROWS
        self._panes.set_class(width >= _WIDE and not is_few, "-beside")

    def on_resize(self) -> None:
        self._arrange_panes()

    def on_line_view_resized(self) -> None:
        self._show(self.view.scrolled_to_selection(self._height))

    # Reloading.

    def files_changed(self, files: list[Path]) -> None:
        self.loader.is_stale = True  # `tick` reloads once the board is visible and idle.

    def tick(self) -> None:
        if self.is_current and not self._throttle.is_user_navigating:
            super().tick()
            self.loader.tick()

    def on_project_loader_changed(self, event: ProjectLoader.Changed) -> None:
        old, new = self.view, self.view.with_overview(event.overview)
        new = replace(new.on_what_is_wrong() if self._is_untouched else new, notice=event.error_message)
        # Keep the selected row visible, unless the user had scrolled away from it.
        is_visible = old.scrolled_to_selection(self._height).top == old.top
        self._show(new.scrolled_to_selection(len(body_lines(new, self._rows_size))) if is_visible else new)
        self._arrange_panes()
        if self._pending_open and self.loader.is_loaded:
            wanted, self._pending_open = self._pending_open, None
            if wanted is self.view.chosen and self.is_active:
                self.action_explore()

    # Navigation.

    def action_step_row(self, step: int) -> None:
        self._move(self.view.move_selection(step))

    def action_step_page(self, step: int) -> None:
        self._move(self.view.move_selection(step * self._height))

    def action_to_end(self, step: int) -> None:
        self._move(self.view.move_selection(step * len(self.view.listing.entries)))

    def action_step_span(self, step: int) -> None:
        self._user_moved()
        self._show(self.view.shift_days(step))

    def action_step_cursor(self, step: int) -> None:
        self._move(self.view.move_cursor(row_context(self.view, self._rows_size.width).axis, step))
        self.inspector.scroll_home(animate=False, immediate=True)

    def action_frequent(self) -> None:
        self._move(replace(self.view, hides_frequent=not self.view.hides_frequent))

    def action_refresh(self) -> None:
        self.loader.history.load()

    def action_quiet_slots(self) -> None:
        from dagwhen.tui.board.dialogs import quiet_slots_prompt

        self.app.push_screen(quiet_slots_prompt(self.view), lambda at: self._move(self.view.at(at)) if at else None)

    def action_today(self) -> None:
        self._move(self.view.at(None))

    def action_zoom(self) -> None:
        self._move(self.view.next_zoom())

    def action_next_zone(self) -> None:
        self._move(self.view.next_zone())

    def action_sort(self) -> None:
        self._move(self.view.next_order())

    def action_links(self) -> None:
        view, selected = self.view, self.view.selected
        if view.listing.linked_to is not None:
            self._move(view.show_links(None))
        elif selected and view.overview.links.touching([selected.name]):
            self._move(view.show_links(selected))
        elif selected:
            self.notify(f"No link was found between {selected.name} and another DAG.", markup=False)

    def action_back(self) -> None:
        if self.focused is self.inspector:
            self.set_focus(self.rows)
        elif self.view.time_cursor is not None and not self._filter:
            self._move(replace(self.view, time_cursor=None))
        elif self.view.listing.linked_to is not None and not self._filter:
            self._move(self.view.show_links(None))
        else:
            self.action_keep_filter()
            self._move(replace(self.view.filtered(""), chosen=self.view.selected or self.view.chosen))

    def action_go_to(self) -> None:
        from dagwhen.tui.board.dialogs import go_to_prompt

        self.app.push_screen(
            go_to_prompt(self.view), lambda typed: self._move(self.view.at(typed.at)) if typed else None
        )

    def action_findings(self) -> None:
        from dagwhen.tui.board.dialogs import findings_list

        dialog = findings_list(self.view.overview, is_complete=not self.jobs.running.keys() & {"read", "bars"})
        self.app.push_screen(dialog, lambda found: self._move(self.view.go_to_finding(found)) if found else None)

    def on_rows_pane_clicked(self, event: RowsPane.Clicked) -> None:
        if event.entry:
            self._move(self.view.select(event.entry))
            if event.is_double:
                self._explore(event.at)
        elif event.at is not None:
            self._move(self.view.at(event.at))

    def on_rows_pane_scrolled(self, event: RowsPane.Scrolled) -> None:
        self._user_moved()
        self._show(replace(self.view, top=event.top))

    def on_rows_pane_paged(self, event: RowsPane.Paged) -> None:
        self.action_step_span(event.step)

    # The filter.

    async def action_filter(self) -> None:
        self._filter = FilterBar(self.view.listing.filter)
        await self.mount(self._filter, before=self.footer)
        self.set_focus(self._filter.box)
        self.update_footer()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._filter:
            self._move(self.view.filtered(event.value))

    def on_input_submitted(self) -> None:
        self.action_keep_filter()

    def on_descendant_focus(self) -> None:
        if self._filter and self.focused is not self._filter.box:
            self.action_keep_filter()

    def action_keep_filter(self) -> None:
        if bar := self._filter:
            self._filter = None
            self.set_focus(self.rows)
            bar.remove()
            self.update_footer()

    # Fixing what is wrong.

    def action_copy_fix(self, of_all: bool) -> None:
        overview, entry = self.view.overview, self.view.selected
        found = overview.warnings_and_errors if of_all else entry.warnings_and_errors if entry else []
        if overview.runs.history and (steps := repair_steps(overview.runs.history, found)):
            self.app.copy_to_clipboard("".join(f"{line}\n" for line in script_lines(steps)))
            self.notify(printable(f"Copied the commands for {list_some([each.name for each in steps])}."), markup=False)
        elif not of_all and (finding := next((each for each in found if each.note.fix), None)):
            self.app.copy_to_clipboard(fix := printable_lines(finding.note.fix))
            self.notify(f"Copied: {fix}", markup=False)
        else:
            self.notify("There is nothing to fix here.")

    def action_edit(self) -> None:
        from dagwhen.tui.widgets.editor import open_in_editor

        if entry := self.view.selected:
            located = (each for each in entry.warnings_and_errors if each.locations)
            place: ProjectFinding | ScheduleSpec = next(located, None) or entry.spec
            with self._errors_as_toasts():
                if place.file is None:
                    raise InputError(f"{entry.name} was read from Airflow, so there is no file to open.")
                open_in_editor(self.app, place.file, place.line)

    @contextmanager
    def _errors_as_toasts(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.notify(printable(str(error)), severity="error", markup=False)

    # The explorer, and what-ifs.

    def action_explore(self) -> None:
        self._explore(self.view.viewed_time)

    def _explore(self, at: Instant | None) -> None:
        if (entry := self.view.selected) is None:
            return
        self.view = self.view.select(entry)
        if not self.loader.is_loaded:
            self._pending_open = entry
            self.notify(f"{entry.name} opens once all the files have been read.", markup=False)
            return
        project, spec = self.view.overview.project, entry.original or entry.spec
        edited = entry.spec if entry.original else None
        self._what_ifs.hand_to_explorer(spec)
        self.post_message(
            OpenExplorer(project.with_spec(entry.spec, spec), spec, edited, at, self.loader.history.history)
        )

    def on_explorer_closed(self, event: ExplorerClosed) -> None:
        self._what_ifs.update(event.spec, event.edited, event.commands)
        self.loader.apply_what_ifs()

    def action_shift_schedule(self, hours: int) -> None:
        if (entry := self.view.selected) and self.loader.is_loaded:
            self._move(self.view.select(entry))
            with self._errors_as_toasts():
                self._what_ifs.shift(entry, hours, self.view.overview.project)
                self.loader.apply_what_ifs()

    def action_reset(self) -> None:
        if count := self._what_ifs.reset(self.view.selected):
            self.notify(f"Reset {counted(count, 'what-if')}. Press Ctrl+Z to undo.")
            self.loader.apply_what_ifs()

    def action_step_history(self, step: int) -> None:
        if self._what_ifs.can_step(step):
            self._what_ifs.step(step)
            self.loader.apply_what_ifs()

    @property
    def unsaved_files(self) -> list[Path]:
        return list(dict.fromkeys(file for file, _ in self._what_ifs.unsaved(self.view.overview)))

    def action_save(self) -> None:
        if files := self.unsaved_files:
            self.save(lambda: self.notify(printable(f"Saved to {listed(files)}."), markup=False))

    def save(self, then: Callable[[], object]) -> None:
        with self._errors_as_toasts():
            self._what_ifs.save(self.view.overview)
            then()
        self.loader.read()
