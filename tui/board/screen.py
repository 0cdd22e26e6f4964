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
from dagwhen.tui.board.loader import Pacer, ProjectLoader
from dagwhen.tui.board.view import BoardView, RowList
from dagwhen.tui.widgets.jobs import BackgroundJob
from dagwhen.tui.widgets.keys import Shortcut, bindings
from dagwhen.tui.widgets.line_view import InspectorPane, LineView
from dagwhen.tui.widgets.main_screen import ExplorerClosed, MainScreen, OpenExplorer
from dagwhen.tui.widgets.styled_text import text_of
from dagwhen.tui.widgets.text_box import TextBox

_ROWS_A_NOTCH = 3


class RowsPane(LineView):
    class Clicked(Message):
        def __init__(self, entry: OverviewEntry, at: Instant | None, *, twice: bool) -> None:
            super().__init__()
            self.entry, self.twice = entry, twice
            self.at = at  # None on its labels.

    class Scrolled(Message):
        def __init__(self, top: int) -> None:
            super().__init__()
            self.top = top

    class Turned(Message):
        """To an earlier or a later day, week or month."""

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
                self.post_message(self.Turned(step))
        elif offset.y in page.body and x == self.size.width - 1:
            self.post_message(self.Scrolled(page.last_top * row // max(len(page.body) - 1, 1)))
        elif 0 <= row < len(page.entries) and (entry := page.entries[row]):
            axis, column = page.frame.axis, x - page.frame.columns.left
            at = axis.edges[column] if 0 <= column < axis.width else None
            self.post_message(self.Clicked(entry, at, twice=event.chain > 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        if event.shift:
            self.post_message(self.Turned(step))
        elif self._page:
            self.post_message(self.Scrolled(self._page.top + step * _ROWS_A_NOTCH))


class FilterBar(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab,shift+tab", "screen.keep_filter")]

    def __init__(self, text: str) -> None:
        self.box = TextBox(text, "part of a name; or a schedule, a file or a finding's code")
        super().__init__(Label("/"), self.box)


_MOST_FINDINGS = 300
_WIDE = 120
_LINES_AROUND_ROWS = 9


class BoardScreen(MainScreen):
    AUTO_FOCUS = "#rows"
    BINDINGS: ClassVar[list[BindingType]] = bindings(keys.KEYS)

    def __init__(self, request: LoadRequest) -> None:
        super().__init__()
        self.rows, self.inspector = RowsPane("rows"), InspectorPane("inspector")
        self._panes = Container(self.rows, self.inspector, id="board")
        self._pacer = Pacer()
        self.follower = ProjectLoader(request, self.jobs, self._pacer, self)
        self.view = BoardView(RowList(self.follower.as_read))
        self._what_ifs = self.follower.what_ifs
        self._filter: FilterBar | None = None
        self._prepared: tuple[RowList, tuple[Instant, ...]] | None = None
        self._to_explore: OverviewEntry | None = None  # Enter was pressed on this, before all was read.

    def compose(self) -> ComposeResult:
        yield self._panes
        yield self.key_bar

    def on_mount(self) -> None:
        self.hold_painting()
        self.follower.read()

    def on_unmount(self) -> None:
        self.view.overview.project.close()

    # What the app and the footer ask.

    def offered_keys(self) -> Sequence[Shortcut]:
        if self._filter:
            return keys.FILTER_KEYS
        view, is_linked = self.view, self.view.listing.around is not None
        idle = [keys.BACK] * (not is_linked and not view.listing.filter)
        idle += [keys.LINKS] * (is_linked or not view.overview.links.links)
        idle += [keys.RESET] * (not self._what_ifs.changes) + [keys.SAVE] * (not self.unsaved)
        idle += [key for key, step in ((keys.UNDO, -1), (keys.REDO, 1)) if not self._what_ifs.can_step(step)]
        briefs = {"zoom": view.zoom, "reset": "reset" if view.selected and view.selected.as_read else "reset all"}
        return [key._replace(brief=key.brief.format(**briefs)) for key in keys.KEYS if key not in idle]

    def help_sections(self) -> Mapping[str, Iterable[tuple[str, str]]]:
        return {
            "Keys": [(key.shown, key.help) for key in keys.KEYS] + [("Tab", "To the inspector, to scroll it")],
            "On the board": keys.GLYPHS,
        }

    @property
    def place(self) -> Path | None:
        return self.view.overview.project.request.paths[0].path

    @property
    def busy_words(self) -> str:
        return next((job.label for job in self.jobs.running.values() if job.label), "")

    @property
    def is_catching_up(self) -> bool:
        return "what-if" in self.jobs.running or ("read" in self.jobs.running and not self.view.overview.entries)

    def reopening_commands(self) -> list[str]:
        return self._what_ifs.commands

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._filter is None or action in ("step_row", "step_page", "back", "keep_filter")

    # From the view to the panes.

    @property
    def _room(self) -> BoardSize:
        return BoardSize(*self.rows.size)

    @property
    def _height(self) -> int:
        return len(body_lines(self.view, self._room))

    def _steer(self, view: BoardView) -> None:
        """A move of the user's."""
        self._pacer.give_way()
        self._show(view.in_sight(len(body_lines(view, self._room))))

    def _show(self, view: BoardView) -> None:
        before, self.view = self.view.selected, view.scrolled(view.top, len(body_lines(view, self._room)))
        if not self.rows.size.area or ("read" in self.jobs.running and not view.overview.entries):
            return
        view, page = self.view, lay_out(self.view, self._room)
        self.rows.show_page(page, board_title(view))
        if selected := view.selected:
            if before and identity_of(before.spec) != identity_of(selected.spec):
                self.inspector.scroll_home(animate=False, immediate=True)
            lines = inspector_lines(view.overview, selected, view.zone, self.inspector.size.width - 1)
            self.inspector.show(lines, selected.name)
        else:
            self.inspector.show(())
        self.show_keys()
        if self._prepared != (wanted := (view.listing, page.frame.axis.edges)):
            self._prepared = wanted
            self.jobs.start("pile", "", partial(self._prepare, view, self._room), self._show_pile)

    def on_idle(self) -> None:
        # Just after a frame of the background's, Textual's timer would hold a key's back for a sixtieth of a second.
        if self._dirty_widgets and self._pacer.is_answering:
            self._on_timer_update()

    def _prepare(self, view: BoardView, room: BoardSize, job: BackgroundJob) -> RunHistogram:
        """On a thread. Laying out the pages on either side leaves their rows cached, for the next key."""
        for step in self._pacer.each(job, (1, -1)):
            lay_out(view.later(step), room)
        return run_histogram(self._pacer.each(job, view.listing.entries), row_context(view, room.width).axis.edges)

    def _show_pile(self, pile: RunHistogram | InputError) -> None:
        self._show(replace(self.view, pile=None if isinstance(pile, InputError) else pile))

    def _arrange(self) -> None:
        """Rows that all fit above the inspector get the whole width."""
        width, height = self.app.size
        is_few = self.follower.is_read and len(self.view.overview.selected) <= height * 2 // 3 - _LINES_AROUND_ROWS
        self._panes.set_class(width >= _WIDE and not is_few, "-beside")

    def on_resize(self) -> None:
        self._arrange()

    def on_sheet_resized(self) -> None:
        self._show(self.view.in_sight(self._height))

    # The files, and the clock.

    def beat(self) -> None:
        # Each key shows the progress anyway, and a frame between two would put off the second's.
        if self.is_current and not self._pacer.is_typing:
            super().beat()
            self.follower.beat()

    def on_follower_changed(self, event: ProjectLoader.Changed) -> None:
        if self._pacer.is_typing:
            self._pacer.rest()
        old, new = self.view, self.view.showing(event.overview)
        new = replace(new, notice=event.trouble)
        # The selected row stays in sight, unless the wheel had taken it out.
        is_in_sight = old.in_sight(self._height).top == old.top
        self._show(new.in_sight(len(body_lines(new, self._room))) if is_in_sight else new)
        self._arrange()
        self.call_after_refresh(self.paint)
        if self._to_explore and self.follower.is_read:
            wanted, self._to_explore = self._to_explore, None
            if wanted is self.view.chosen and self.is_active:
                self.action_explore()

    # Moving.

    def action_step_row(self, step: int) -> None:
        self._steer(self.view.stepped(step))

    def action_step_page(self, step: int) -> None:
        self._steer(self.view.stepped(step * self._height))

    def action_to_end(self, step: int) -> None:
        self._steer(self.view.stepped(step * len(self.view.listing.entries)))

    def action_step_span(self, step: int) -> None:
        self._pacer.give_way()
        self._show(self.view.later(step))

    def action_today(self) -> None:
        self._steer(self.view.at(None))

    def action_zoom(self) -> None:
        self._steer(self.view.zoomed())

    def action_clock(self) -> None:
        self._steer(self.view.in_next_zone())

    def action_sort(self) -> None:
        self._steer(self.view.sorted())

    def action_links(self) -> None:
        view, selected = self.view, self.view.selected
        if view.listing.around is not None:
            self._steer(view.around(None))
        elif selected and view.overview.links.touching([selected.name]):
            self._steer(view.around(selected))
        elif selected:
            self.notify(f"No link was found between {selected.name} and another DAG.", markup=False)

    def action_back(self) -> None:
        if self.focused is self.inspector:
            self.set_focus(self.rows)
        elif self.view.listing.around is not None and not self._filter:
            self._steer(self.view.around(None))
        else:
            self.action_keep_filter()
            self._steer(replace(self.view.filtered(""), chosen=self.view.selected or self.view.chosen))

    def action_go_to(self) -> None:
        from dagwhen.tui.widgets.dialogs import instant_prompt

        view, now = self.view, self.view.overview.now
        prediction = view.selected.prediction if view.selected else None
        settings = replace(prediction.settings if prediction else resolve(ScheduleSpec(), now), zone=view.zone)
        dialog = instant_prompt("Go to", settings, view.moment or now, now)
        self.app.push_screen(dialog, lambda typed: self._steer(self.view.at(typed.at)) if typed else None)

    def action_findings(self) -> None:
        from dagwhen.tui.widgets.dialogs import FindingsDialog

        overview = self.view.overview
        found = list({id(each): each for each in (*overview.broken, *overview.faults)}.values())
        found = found or [each for entry in overview.selected for each in entry.findings or ()]
        heading = "Findings so far" if "read" in self.jobs.running else "Findings in the year ahead"
        heading += f": the worst {_MOST_FINDINGS} of {len(found):,}" if found[_MOST_FINDINGS:] else ""

        def chosen(finding: ProjectFinding | None) -> None:
            if finding:
                self._steer(self.view.on(finding))

        self.app.push_screen(FindingsDialog(heading, lambda: found[:_MOST_FINDINGS]), chosen)

    def on_rows_pane_clicked(self, event: RowsPane.Clicked) -> None:
        self._steer(self.view.selecting(event.entry))
        if event.twice:
            self._explore(event.at)

    def on_rows_pane_scrolled(self, event: RowsPane.Scrolled) -> None:
        self._pacer.give_way()
        self._show(replace(self.view, top=event.top))

    def on_rows_pane_turned(self, event: RowsPane.Turned) -> None:
        self.action_step_span(event.step)

    # The filter.

    async def action_filter(self) -> None:
        self._filter = FilterBar(self.view.listing.filter)
        await self.mount(self._filter, before=self.key_bar)
        self.set_focus(self._filter.box)
        self.show_keys()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._filter:
            self._steer(self.view.filtered(event.value))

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
            self.show_keys()

    # The explorer, and what-ifs.

    def action_explore(self) -> None:
        self._explore(self.view.moment)

    def _explore(self, at: Instant | None) -> None:
        if (entry := self.view.selected) is None:
            return
        self.view = self.view.selecting(entry)
        if not self.follower.is_read:
            self._to_explore = entry
            self.notify(f"{entry.name} opens once all the files have been read.", markup=False)
            return
        project, spec = self.view.overview.project, entry.as_read or entry.spec
        edited = entry.spec if entry.as_read else None
        self._what_ifs.lend(spec)
        self.post_message(OpenExplorer(project.with_spec(entry.spec, spec), spec, edited, at))

    def on_explored(self, event: ExplorerClosed) -> None:
        self._what_ifs.take(event.spec, event.edited, event.commands)
        self.follower.apply_what_ifs()

    def action_reset(self) -> None:
        if count := self._what_ifs.reset(self.view.selected):
            self.notify(f"Reset {counted(count, 'what-if')}. Ctrl+Z undoes that.")
            self.follower.apply_what_ifs()

    def action_step_history(self, step: int) -> None:
        if self._what_ifs.can_step(step):
            self._what_ifs.step(step)
            self.follower.apply_what_ifs()

    @property
    def unsaved(self) -> list[Path]:
        return list(dict.fromkeys(file for file, _ in self._what_ifs.unsaved(self.view.overview)))

    def action_save(self) -> None:
        if files := self.unsaved:
            self.save(lambda: self.notify(printable(f"Saved to {listed(files)}."), markup=False))

    def save(self, then: Callable[[], object]) -> None:
        try:
            self._what_ifs.save(self.view.overview)
        except InputError as error:
            self.notify(printable(str(error)), severity="error", markup=False)
        else:
            then()
        self.follower.read()
