"""The explorer screen: one schedule's calendar and inspector, and the form that edits it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from dagwhen.engine.errors import InputError
from dagwhen.engine.queries.search import find_unusual
from dagwhen.engine.settings.spec import WHOLE_FILE, ScheduleSpec
from dagwhen.engine.text import counted
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import editable_text
from dagwhen.engine.times.instants import MINUTE
from dagwhen.tui.clock import real_time
from dagwhen.tui.explorer import keys, moves
from dagwhen.tui.explorer.draft import Draft
from dagwhen.tui.explorer.editing import EditController
from dagwhen.tui.explorer.form import ChoicesRequested, FieldEdited, FormContent, FormPane
from dagwhen.tui.explorer.open_file import OpenFile
from dagwhen.tui.explorer.panes import CalendarPane, Move, SummaryLine, ViewPanes
from dagwhen.tui.explorer.sensor_impact import SensorChecker, SensorImpact
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.startup import ExplorerTarget
from dagwhen.tui.widgets.formatting import CALENDAR_GLYPHS
from dagwhen.tui.widgets.keys import Shortcut, bindings
from dagwhen.tui.widgets.main_screen import ExplorerClosed, MainScreen, ReturnToBoard
from dagwhen.tui.widgets.styled_text import StyleName


class LookingScreen(MainScreen):
    def __init__(self, panes: ViewPanes) -> None:
        super().__init__()
        self.panes = panes

    @property
    def view(self) -> ExplorerView | None:
        """As last painted."""
        return self.panes.view

    @property
    def is_catching_up(self) -> bool:
        return self.panes.peeks > 0 or "search" in self.jobs.running

    @property
    def is_working(self) -> bool:
        return super().is_working or self.panes.is_working

    @property
    def busy_words(self) -> str:
        return super().busy_words or "Loading" * self.panes.is_slow

    def beat(self) -> None:
        super().beat()
        view, now = self.view, real_time()
        if view and "now" not in view.prediction.spec.stated and now - view.now >= MINUTE and not self.is_working:
            self.panes.move(partial(replace, now=now))

    def steer(self, move: Move) -> None:
        """A move of the user's, which makes any search pointless."""
        self.jobs.drop("search")
        self.panes.move(move)

    def tell(self, notice: str) -> None:
        if self.view:
            self.panes.move(partial(moves.with_notice, notice=notice))
        else:
            self.notify(notice, markup=False)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            self.tell(str(error))

    def ask(
        self, dialog: Callable[[ExplorerView], Screen[Any] | None], then: Callable[[Any], object] = lambda _: None
    ) -> None:
        """Opens a dialog once the moves before it have been made. `then` gets its answer, if there is one."""

        def answered(answer: object) -> None:
            if answer is not None:
                then(answer)

        def show(view: ExplorerView) -> None:
            if self.is_active and (screen := dialog(view)):
                self.app.push_screen(screen, answered)

        self.panes.peek(show)

    def on_view_panes_reached(self, event: ViewPanes.Reached) -> None:
        self.attempt(partial(event.then, event.view))

    def on_view_panes_painted(self) -> None:
        self.show_keys()
        self.paint()

    def on_calendar_pane_clicked(self, event: CalendarPane.Clicked) -> None:
        self.steer(partial(moves.click, start=event.span[0], stop=event.span[1]))

    def action_step_run(self, step: int) -> None:
        self.steer(partial(moves.step_run, step=step))

    def action_step_row(self, step: int) -> None:
        self.steer(partial(moves.step_row, step=step))

    def action_step_page(self, step: int) -> None:
        self.steer(partial(moves.step_page, step=step))

    def action_nudge(self, step: int) -> None:
        self.steer(partial(moves.nudge, length=step * MINUTE))

    def action_now(self) -> None:
        self.steer(moves.to_now)

    def action_zoom(self) -> None:
        self.panes.move(moves.next_zoom)

    def action_clock(self) -> None:
        self.panes.move(moves.next_display_zone)

    def action_jump(self, step: int) -> None:
        def arrive(run: ScheduledRun | InputError | None) -> None:
            if isinstance(run, InputError):
                self.tell(str(run))
            else:
                self.panes.move(partial(moves.to_unusual, run=run, step=step))

        def search(view: ExplorerView) -> None:
            if view.trigger:
                self.steer(partial(moves.to_edge, step=step))
            else:
                prediction, run = view.prediction, view.run
                self.jobs.start(
                    "search",
                    "Searching",
                    lambda job: run and find_unusual(prediction, run, step, job.checkpoint),
                    arrive,
                )

        self.panes.peek(search)

    def action_go_to(self) -> None:
        from dagwhen.tui.widgets.dialogs import instant_prompt

        self.ask(
            lambda view: instant_prompt("Go to", view.prediction.settings, view.focus, view.now),
            lambda typed: self.steer(partial(moves.go_to, typed=typed.text, at=typed.at)),
        )

    def action_manual(self) -> None:
        from dagwhen.tui.widgets.dialogs import instant_prompt

        def prompt(view: ExplorerView) -> Screen[Any]:
            text = editable_text(view.focus, view.prediction.zone)
            return instant_prompt("Trigger a manual run at", view.prediction.settings, view.focus, view.now, text)

        self.ask(prompt, lambda typed: self.steer(partial(moves.trigger_at, at=typed.at)))

    def action_route(self) -> None:
        from dagwhen.tui.explorer.dialogs import TriggerDialog

        self.ask(
            lambda view: TriggerDialog(view.prediction.settings, view.trigger) if view.trigger else None,
            lambda trigger: self.steer(partial(moves.set_trigger, trigger=trigger)),
        )


_WAYS_ON = ("Complete it in the form: press e.", "The file is read again when you save it.")
_ACTIONS_IN_THE_FORM = {action for key in keys.ALSO_IN_THE_FORM for action in key.actions.values()}


class ExplorerScreen(LookingScreen):
    AUTO_FOCUS = "#calendar"
    BINDINGS: ClassVar[list[BindingType]] = bindings(keys.KEYS)

    def __init__(self, opening: ExplorerTarget) -> None:
        self.summary, self.form = SummaryLine(), FormPane(FormContent(Draft.of(opening.spec)))
        super().__init__(ViewPanes(self.form))
        self._opening = opening
        self.file = OpenFile(opening.spec, opening.project, self.jobs, self.post_message)
        self.editing = EditController(opening, self.jobs, self.post_message)
        self._what_if = SensorChecker.of(opening.project, opening.spec)
        self._impacts: list[SensorImpact] = []
        self._once_loaded: Callable[[], None] | None = None

    def compose(self) -> ComposeResult:
        yield self.summary
        yield self.panes
        yield self.key_bar

    def on_mount(self) -> None:
        self.editing.load()
        self.hold_painting()
        self.beat()

    def on_unmount(self) -> None:
        self.editing.close()

    # What the app and the footer ask.

    def offered_keys(self) -> Sequence[Shortcut]:
        view, history = self.view, self.editing.history
        if self.form.is_open:
            offered = [*keys.FORM_KEYS, *keys.ALSO_IN_THE_FORM]
        elif view and view.trigger:
            offered = [*keys.MANUAL_KEYS, *keys.ALSO_IN_MANUAL_MODE]
        else:
            offered = list(keys.RUN_KEYS)
        has_two_readings = view is not None and view.prediction.settings.kind.reading is not None
        idle = [keys.READING] * (not has_two_readings) + [keys.BACK] * (not self._opening.from_board)
        idle += [keys.UNDO] * (not history.can_step(-1)) + [keys.REDO] * (not history.can_step(1))
        briefs = {"row": self.panes.row_name, "enter": "open" if self.form.opens_a_list else "done"}
        return [key._replace(brief=key.brief.format(**briefs)) for key in offered if key not in idle]

    def help_sections(self) -> Mapping[str, Iterable[tuple[str, str]]]:
        sections = {"Keys": keys.RUN_KEYS, "In manual mode": keys.MANUAL_KEYS, "In the form": keys.FORM_KEYS}
        rows = {title: [(key.shown, key.help) for key in each] for title, each in sections.items()}
        return rows | {"On the calendar": [(entry.glyph, entry.meaning) for entry in CALENDAR_GLYPHS]}

    @property
    def is_catching_up(self) -> bool:
        return super().is_catching_up or "load" in self.jobs.running

    @property
    def place(self) -> Path | None:
        return self.file.spec.file

    @property
    def unsaved(self) -> list[Path]:
        spec = self.file.spec
        return [spec.file] if spec.file and not spec.is_dag and self.editing.lanes.first.is_edited else []

    def reopening_commands(self) -> list[str]:
        from dagwhen.tui.explorer.reopen_command import reopen_command, with_invalid_edits

        lanes = self.editing.lanes
        edited = lanes.first.is_edited or (lanes.changes and lanes.changes != self._opening.second)
        if not (edited and self.view and self.editing.first):
            return []
        view = moves.with_predictions(self.view, self.editing.first, self.editing.second, None, "")  # Painting may lag.
        command, error = reopen_command(view, self.file.project), self.editing.error
        return [with_invalid_edits(command, lanes.in_form.edits, view) if error else command]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.form.has_focus_within or action in _ACTIONS_IN_THE_FORM

    # From the edits to the panes.

    def on_editing_changed(self, event: EditController.Changed) -> None:
        if not (self.is_held and self.editing.is_loading):
            self._show_form(refill=event.refill)
        if self._once_loaded and not self.editing.is_loading:
            then, self._once_loaded = self._once_loaded, None
            then()

    def on_editing_loaded(self, event: EditController.Loaded) -> None:
        self.jobs.drop("search", "links")
        if event.view:
            self.panes.start(event.view)
        what_if, first, second = self._what_if, event.first, event.second
        links = what_if.links(first.spec) if what_if else None
        self.panes.move(
            partial(moves.with_predictions, prediction=first, second=second, links=links, notice=event.notice)
        )
        edits = {"Lane A" if second else "This edit": first.spec} if self.editing.lanes.first.is_edited else {}
        edits |= {"Lane B": second.spec} if second else {}
        if what_if and edits:
            self.jobs.start("links", "Checking sensors", lambda _: what_if.impacts(edits), self._show_impacts)
        else:
            self._impacts = []

    def paint(self) -> None:
        if self.is_held and self.editing.is_loading and not self.editing.error:
            # It is slow, so the form goes ahead without its forecast.
            self._show_form()
        super().paint()

    def _show_impacts(self, impacts: list[SensorImpact] | InputError) -> None:
        self._impacts = [SensorImpact(str(impacts), StyleName.ERROR)] if isinstance(impacts, InputError) else impacts
        self._show_form()

    def _show_form(self, *, refill: bool = False) -> None:
        lanes, prediction, error = self.editing.lanes, self.editing.in_form, self.editing.error
        spec = self.file.spec
        title = (spec.name or "Schedule") + " (edited)" * bool(spec.file and lanes.first.is_edited)
        about = [(f"{each.words}\n{each.detail}", each.ink) for each in self._impacts]
        about.append((prediction.description if prediction else spec.place, StyleName.PLAIN))
        if prediction and prediction.assumptions:
            about.append(
                (
                    f"It rests on {counted(len(prediction.assumptions), 'assumption')}: see the inspector.",
                    StyleName.MUTED,
                )
            )
        self.form.show(FormContent(lanes.in_form, title, prediction, lanes.lane, error, about), refill=refill)

        labels = filter(None, (spec.name and title, lanes.lane and f"Lane {lanes.lane}"))
        described = ": ".join([*labels, prediction.description]) if prediction else ""
        self.summary.say(str(error or described), self._impacts[-1] if self._impacts else None, is_error=bool(error))
        if error:
            self.paint()
            self.panes.wait(f"{error} {_WAYS_ON[error.key == WHOLE_FILE]}", StyleName.ERROR)
        else:
            self.panes.wait("Loading…", StyleName.MUTED)
        self.show_keys()

    # The form.

    def on_edited(self, event: FieldEdited) -> None:
        self.editing.edit(event.key, event.text, event.typing)

    def on_list_wanted(self, event: ChoicesRequested) -> None:
        from dagwhen.tui.explorer.dialogs import field_chooser

        def chosen(text: str | None) -> None:
            if text is not None:
                self.editing.edit(event.row.key, text)

        self.app.push_screen(field_chooser(event.row, event.typed), chosen)

    def on_editor_done(self) -> None:
        self.editing.hurry()
        self.set_focus(self.panes.calendar)

    def on_form_pane_moved(self) -> None:
        self.panes.set_class(self.form.is_open, "-editing")
        self.show_keys()

    def on_descendant_focus(self) -> None:
        if not self.form.has_focus_within:
            self.form.close()

    def on_summary_clicked(self) -> None:
        self.form.edit()

    def action_edit(self) -> None:
        self.form.edit()

    def action_flip_reading(self) -> None:
        self.attempt(self.editing.flip_reading)

    def action_compare(self) -> None:
        self.editing.toggle_second()

    def action_undo(self) -> None:
        self.attempt(partial(self.editing.step, -1))

    def action_redo(self) -> None:
        self.attempt(partial(self.editing.step, 1))

    # Files.

    def beat(self) -> None:
        super().beat()
        self.file.watch(self.editing.lanes.first.files)

    def on_open_file_reread(self, event: OpenFile.Reread) -> None:
        kept = " Your edits in the form still apply." * self.editing.lanes.first.is_edited
        self._what_if = SensorChecker.of(self.file.project, self.file.spec)
        self.editing.reread(self.file.spec, event.notice + kept)

    def on_open_file_unreadable(self, event: OpenFile.Unreadable) -> None:
        self.tell(event.notice)

    def action_save(self) -> None:
        self.save(lambda: None)

    def save(self, then: Callable[[], object]) -> None:
        from dagwhen.tui.explorer.dialogs import SaveDialog

        def dialog(view: ExplorerView) -> SaveDialog:
            return SaveDialog([each.settings for each in (view.prediction, view.second) if each], self.file.seen)

        def saved(specs: list[ScheduleSpec]) -> None:
            notice = f"Saved to {specs[0].file}."
            self.file.adopt(specs)
            if self.file.spec is specs[0]:
                self.editing.rebase(specs[0], notice)
            else:
                self.tell(notice)
            then()

        if self.editing.is_loading:  # What was typed last is to be saved too.
            self.editing.hurry()
            self._once_loaded = partial(self.save, then)
        elif self.editing.error:
            self.tell("The schedule has an error. Correct it before saving.")
        else:
            self.ask(dialog, saved)

    def action_findings(self) -> None:
        from dagwhen.tui.explorer.dialogs import findings_dialog

        self.ask(
            lambda view: findings_dialog(view, self.file.project),
            lambda finding: self.steer(partial(moves.to_finding, finding=finding)),
        )

    def action_copy(self) -> None:
        from dagwhen.tui.explorer.dialogs import CopyDialog

        self.ask(lambda view: CopyDialog(view, self.file.project))

    def action_back(self) -> None:
        def step_back(view: ExplorerView | None) -> None:
            if view and view.trigger:
                self.steer(partial(moves.set_trigger, trigger=None))
            elif self._opening.from_board:
                first = self.editing.first
                edited = first.spec if first and self.editing.lanes.first.is_edited else None
                self.post_message(ReturnToBoard(ExplorerClosed(self._opening.spec, edited, self.reopening_commands())))

        if self.focused is not self.panes.calendar:
            self.set_focus(self.panes.calendar)
        elif self.view:
            self.panes.peek(step_back)
        else:
            step_back(None)
