"""The board screen: every schedule of a project on one time axis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.message import Message
from textual.widgets import Input, Label

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadRequest
from dagwhen.engine.queries.overview import OverviewEntry, RunHistogram, identity_of, run_histogram
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.settings.resolve import resolve
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.board import keys
from dagwhen.tui.board.inspector import inspector_lines
from dagwhen.tui.board.layout import EARLIER, LATER, BoardPage, BoardSize, board_title, body_lines, lay_out, row_context
from dagwhen.tui.board.loader import ProjectLoader, Throttle
from dagwhen.tui.board.view import BoardView, RowList
from dagwhen.tui.widgets.jobs import BackgroundJob
from dagwhen.tui.widgets.keys import Shortcut, bindings
from dagwhen.tui.widgets.line_view import InspectorPane, LineView
from dagwhen.tui.widgets.main_screen import ExplorerClosed, MainScreen, OpenExplorer
from dagwhen.tui.widgets.styled_text import text_of
from dagwhen.tui.widgets.text_box import TextBox

_ROWS_PER_WHEEL_STEP = 3


class RowsPane(LineView):
    class Clicked(Message):
        def __init__(self, entry: OverviewEntry, at: Instant | None, *, is_double: bool) -> None:
            super().__init__()
            self.entry, self.is_double = entry, is_double
            self.at = at  # None if the click was on the row's labels.

    class Scrolled(Message):
        def __init__(self, top: int) -> None:
            super().__init__()
            self.top = top

    class Paged(Message):
        """Asks for the previous or next day, week or month."""

        def __init__(self, step: int) -> None:
            super().__init__()
            self.step = step

    _page: BoardPage | None = None

    def show_page(self, page: BoardPage, title: str) -> None:
        self._page = page
        self.show(page.lines, title)

    def on_click(self, event: events.Click) -> None:
        if (page := self._page) is None or (offset := event.get_content_offset(self)) is None:
            return
        x, row = offset.x, offset.y - page.body.start
        if offset.y == 0:
            near = text_of(page.lines[0])[max(x - 1, 0) : x + 2]
            if step := (LATER in near) - (EARLIER in near):
                self.post_message(self.Paged(step))
        elif offset.y in page.body and x == self.size.width - 1:
            self.post_message(self.Scrolled(page.last_top * row // max(len(page.body) - 1, 1)))
        elif 0 <= row < len(page.entries) and (entry := page.entries[row]):
            axis, column = page.context.axis, x - page.context.columns.left
            at = axis.edges[column] if 0 <= column < axis.width else None
            self.post_message(self.Clicked(entry, at, is_double=event.chain > 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        if event.shift:
            self.post_message(self.Paged(step))
        elif self._page:
            self.post_message(self.Scrolled(self._page.top + step * _ROWS_PER_WHEEL_STEP))


class FilterBar(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab,shift+tab", "screen.keep_filter")]

    def __init__(self, text: str) -> None:
        self.box = TextBox(text, "part of a name, schedule, file or finding code")
        super().__init__(Label("/"), self.box)


_MAX_FINDINGS = 300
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
        self._histogram_inputs: tuple[RowList, tuple[Instant, ...]] | None = None
        self._pending_open: OverviewEntry | None = None  # Enter was pressed on it while the project was loading.

    def compose(self) -> ComposeResult:
        yield self._panes
        yield self.footer

    def on_mount(self) -> None:
        self.loader.read()
        self.update_footer()

    def on_unmount(self) -> None:
        self.view.overview.project.close()

    # What MainScreen needs to know.

    def available_keys(self) -> Sequence[Shortcut]:
        if self._filter:
            return keys.FILTER_KEYS
        view, is_linked = self.view, self.view.listing.linked_to is not None
        unavailable = [keys.BACK] * (not is_linked and not view.listing.filter)
        unavailable += [keys.LINKS] * (is_linked or not view.overview.links.links)
        unavailable += [keys.RESET] * (not self._what_ifs.changes) + [keys.SAVE] * (not self.unsaved_files)
        unavailable += [key for key, step in ((keys.UNDO, -1), (keys.REDO, 1)) if not self._what_ifs.can_step(step)]
        placeholders = {
            "zoom": view.zoom,
            "reset": "reset" if view.selected and view.selected.original else "reset all",
        }
        return [
            key._replace(footer_text=key.footer_text.format(**placeholders))
            for key in keys.KEYS
            if key not in unavailable
        ]

    def help_sections(self) -> Mapping[str, Iterable[tuple[str, str]]]:
        return {
            "Keys": [(key.label, key.help) for key in keys.KEYS] + [("Tab", "Focus the inspector, to scroll it")],
            "On the board": keys.GLYPHS,
        }

    @property
    def opened_path(self) -> Path | None:
        return self.view.overview.project.request.paths[0].path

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
        self._throttle.key_pressed()
        self._show(view.scrolled_to_selection(len(body_lines(view, self._rows_size))))

    def _show(self, view: BoardView) -> None:
        before, self.view = self.view.selected, view.scrolled(view.top, len(body_lines(view, self._rows_size)))
        if not self.rows.size.area or ("read" in self.jobs.running and not view.overview.entries):
            return
        view, page = self.view, lay_out(self.view, self._rows_size)
        self.rows.show_page(page, board_title(view))
        if selected := view.selected:
            if before and identity_of(before.spec) != identity_of(selected.spec):
                self.inspector.scroll_home(animate=False, immediate=True)
            remarks = () if view.chosen else view.overview.remarks  # Only until the user selects a DAG.
            lines = inspector_lines(view.overview, selected, view.zone, self.inspector.size.width - 1, remarks)
            self.inspector.show(lines, selected.name)
        else:
            self.inspector.show(())
        self.update_footer()
        if self._histogram_inputs != (wanted := (view.listing, page.context.axis.edges)):
            self._histogram_inputs = wanted
            self.jobs.start(
                "histogram", "", partial(self._compute_histogram, view, self._rows_size), self._show_histogram
            )

    def _compute_histogram(self, view: BoardView, room: BoardSize, job: BackgroundJob) -> RunHistogram:
        """Runs on a thread. It also lays out the previous and next pages, so that their rows are cached."""
        for step in self._throttle.each(job, (1, -1)):
            lay_out(view.shift_days(step), room)
        return run_histogram(self._throttle.each(job, view.listing.entries), row_context(view, room.width).axis.edges)

    def _show_histogram(self, histogram: RunHistogram | InputError) -> None:
        self._show(replace(self.view, histogram=None if isinstance(histogram, InputError) else histogram))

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
        new = replace(new, notice=event.error_message)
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
        self._throttle.key_pressed()
        self._show(self.view.shift_days(step))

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
        elif self.view.listing.linked_to is not None and not self._filter:
            self._move(self.view.show_links(None))
        else:
            self.action_keep_filter()
            self._move(replace(self.view.filtered(""), chosen=self.view.selected or self.view.chosen))

    def action_go_to(self) -> None:
        from dagwhen.tui.widgets.dialogs import instant_prompt

        view, now = self.view, self.view.overview.now
        prediction = view.selected.prediction if view.selected else None
        settings = replace(prediction.settings if prediction else resolve(ScheduleSpec(), now), zone=view.zone)
        dialog = instant_prompt("Go to", settings, view.viewed_time or now, now)
        self.app.push_screen(dialog, lambda typed: self._move(self.view.at(typed.at)) if typed else None)

    def action_findings(self) -> None:
        from dagwhen.tui.widgets.dialogs import FindingsDialog

        overview = self.view.overview
        broken = overview.broken
        found = [*broken, *(each for each in overview.warnings_and_errors if each not in broken)]
        found = found or [each for entry in overview.selected for each in entry.findings or ()]
        heading = "Findings so far" if "read" in self.jobs.running else "Findings in the year ahead"
        heading += f": the worst {_MAX_FINDINGS} of {len(found):,}" if found[_MAX_FINDINGS:] else ""

        def chosen(finding: ProjectFinding | None) -> None:
            if finding:
                self._move(self.view.go_to_finding(finding))

        self.app.push_screen(FindingsDialog(heading, lambda: found[:_MAX_FINDINGS], remarks=overview.remarks), chosen)

    def on_rows_pane_clicked(self, event: RowsPane.Clicked) -> None:
        self._move(self.view.select(event.entry))
        if event.is_double:
            self._explore(event.at)

    def on_rows_pane_scrolled(self, event: RowsPane.Scrolled) -> None:
        self._throttle.key_pressed()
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
        self.post_message(OpenExplorer(project.with_spec(entry.spec, spec), spec, edited, at))

    def on_explorer_closed(self, event: ExplorerClosed) -> None:
        self._what_ifs.update_from_explorer(event.spec, event.edited, event.commands)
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
        try:
            self._what_ifs.save(self.view.overview)
        except InputError as error:
            self.notify(printable(str(error)), severity="error", markup=False)
        else:
            then()
        self.loader.read()
