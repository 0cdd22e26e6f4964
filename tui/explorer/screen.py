"""The explorer screen: one schedule's calendar and inspector, and the form that edits it.

Dialogs are imported on first use, because the first frame does not need them.
"""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadRequest
from dagwhen.engine.settings.kinds.periodic import CronKind
from dagwhen.engine.settings.spec import WHOLE_FILE, ScheduleSpec
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.instants import MINUTE
from dagwhen.tui.clock import real_time
from dagwhen.tui.explorer import keys, moves
from dagwhen.tui.explorer.calendar.outcome_marks import OUTCOME_HELP
from dagwhen.tui.explorer.draft import Draft
from dagwhen.tui.explorer.edit_impact import EditImpact, SensorChecker
from dagwhen.tui.explorer.editing import EditController
from dagwhen.tui.explorer.form import ChoicesRequested, FieldEdited, FieldHelp, FormContent, FormPane
from dagwhen.tui.explorer.form_layout import KIND
from dagwhen.tui.explorer.navigation import NavigationScreen
from dagwhen.tui.explorer.open_file import OpenFile
from dagwhen.tui.explorer.outcome_loader import OutcomeLoader
from dagwhen.tui.explorer.panes import SummaryLine, ViewPanes
from dagwhen.tui.explorer.reopen_command import reopen_command, with_invalid_edits
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.startup import ExplorerTarget
from dagwhen.tui.widgets.formatting import CALENDAR_GLYPHS
from dagwhen.tui.widgets.history_loader import HistoryLoader
from dagwhen.tui.widgets.keys import Shortcut, bindings, prioritize_mentioned
from dagwhen.tui.widgets.main_screen import ExplorerClosed, ReturnToBoard
from dagwhen.tui.widgets.styled_text import StyleName

_MAX_PAINT_DELAY = 0.3
_ERROR_HINTS = ("Press e to complete it in the form.", "The file is reloaded when you save it.")
_ACTIONS_IN_THE_FORM = {action for key in keys.ALSO_IN_THE_FORM for action in key.actions.values()}


class ExplorerScreen(NavigationScreen):
    AUTO_FOCUS = "#calendar"
    BINDINGS: ClassVar[list[BindingType]] = bindings(keys.KEYS)

    def __init__(self, target: ExplorerTarget) -> None:
        super().__init__()
        self.summary, self.form = SummaryLine(), FormPane(FormContent(Draft.of(target.spec)))
        self.panes, self.field_help = ViewPanes(self.form), FieldHelp()
        self._target = target
        self.file = OpenFile(target.spec, target.project, self.jobs, self.post_message)
        self.controller = EditController(target, self.jobs, self.post_message)
        self._sensor_checker = SensorChecker.of(target.project, target.spec)
        request = target.project.request if target.project else LoadRequest(real_time())
        self.history = HistoryLoader(request, self.jobs, self._use_history, target.history)
        self._outcomes = OutcomeLoader(self.file, self.jobs, self.post_message)
        self._sensor_impacts: list[EditImpact] = []
        self._wants_findings = False  # They are listed once the forecast is complete.
        self._after_loading: Callable[[], None] | None = None
        self._watched_files: list[Path] = []
        self._is_paint_suspended = False
        self._paint_batch = ExitStack()

    def compose(self) -> ComposeResult:
        yield self.summary
        yield self.panes
        yield self.field_help
        yield self.footer

    def on_mount(self) -> None:
        self.controller.load()
        self._suspend_painting()

    def on_unmount(self) -> None:
        self.controller.close()
        self._paint_batch.close()

    # What MainScreen needs to know.

    @property
    def is_working(self) -> bool:
        return super().is_working or self.panes.is_working or self._is_paint_suspended or self._wants_findings

    @property
    def progress_label(self) -> str:
        return super().progress_label or "Loading" * self.panes.is_slow

    def tick(self) -> None:
        super().tick()
        if not self._is_paint_suspended:
            self.history.tick()
        if self._wants_findings:
            self.action_findings()
        view, now = self.view, real_time()
        if view and "now" not in view.prediction.spec.stated and now - view.now >= MINUTE and not self.is_working:
            self.panes.move(partial(replace, now=now))

    def available_keys(self) -> Sequence[Shortcut]:
        view, undo_stack = self.view, self.controller.undo_stack
        if self.form.is_open:
            candidates = [*keys.FORM_KEYS, *keys.ALSO_IN_THE_FORM]
        elif view and view.trigger:
            candidates = [*keys.MANUAL_KEYS, *keys.ALSO_IN_MANUAL_MODE]
        else:
            candidates = list(keys.RUN_KEYS)
        has_two_readings = view is not None and view.prediction.settings.kind.reading is not None
        unavailable = [keys.READING] * (not has_two_readings) + [keys.BACK] * (not self._target.from_board)
        unavailable += [keys.UNDO] * (not undo_stack.can_step(-1)) + [keys.REDO] * (not undo_stack.can_step(1))
        unavailable += [keys.REFRESH] * (not self.history.has_source)
        placeholders = {"row": self.panes.row_name, "enter": "open" if self.form.enter_opens_list else "done"}
        available = [key for key in candidates if key not in unavailable]
        available = keys.fitted_to(view, self.file.spec, available, placeholders)
        details = self.panes.templates if self.panes.has_class("-templates") else self.panes.inspector
        panes = details, self.panes.calendar, self.form.lines_view
        return prioritize_mentioned(available, "\n".join(pane.visible_text for pane in panes))

    def help_sections(self) -> Mapping[str, Iterable[tuple[str, str]]]:
        sections = {"Keys": keys.RUN_KEYS, "In manual mode": keys.MANUAL_KEYS, "In the form": keys.FORM_KEYS}
        rows = {title: [(key.label, key.help) for key in each] for title, each in sections.items()}
        symbols = [(entry.glyph, entry.meaning) for entry in CALENDAR_GLYPHS]
        return rows | {"On the calendar": symbols, "With a history or a duration": OUTCOME_HELP}

    @property
    def is_blocking_input(self) -> bool:
        return (
            self._wants_findings
            or self.panes.pending_callbacks > 0
            or "search" in self.jobs.running
            or "load" in self.jobs.running
        )

    @property
    def opened_path(self) -> Path | None:
        return self.file.spec.file

    @property
    def unsaved_files(self) -> list[Path]:
        spec = self.file.spec
        return [spec.file] if spec.file and not spec.is_dag and self.controller.state.first.is_edited else []

    def reopen_commands(self) -> list[str]:
        state = self.controller.state
        edited = state.first.is_edited or (state.changes and state.changes != self._target.second)
        if not (edited and self.view and self.controller.first):
            return []
        # The painted view may lag behind the latest edit.
        view = moves.with_predictions(self.view, self.controller.first, self.controller.second, None, "")
        command, error = reopen_command(view, self.file.project), self.controller.error
        return [with_invalid_edits(command, state.in_form.edits, view) if error else command]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.form.has_focus_within or action in _ACTIONS_IN_THE_FORM

    def on_view_panes_painted(self) -> None:
        self.update_footer()
        self._resume_painting()

    # Showing the result of an edit.

    def on_edit_controller_changed(self, event: EditController.Changed) -> None:
        self._watch_files()
        if not (self._is_paint_suspended and self.controller.is_loading):
            self._show_form(refill=event.refill)
        if self._after_loading and not self.controller.is_loading:
            then, self._after_loading = self._after_loading, None
            then()

    def on_edit_controller_loaded(self, event: EditController.Loaded) -> None:
        self.jobs.cancel("search", "links")
        if event.view:
            self.panes.start(event.view)
        checker, first, second = self._sensor_checker, event.first, event.second
        links = checker.links(first.spec) if checker else None
        self.panes.move(
            partial(moves.with_predictions, prediction=first, second=second, links=links, notice=event.notice)
        )
        if checker and (edits := self.controller.edits):
            self.jobs.start("links", "Checking sensors", lambda _: checker.impacts(edits), self._show_impacts)
        else:
            self._sensor_impacts = []
        self._load_outcomes()

    def _suspend_painting(self) -> None:
        """Paint nothing until the calendar is ready, or for a moment, to avoid a flash of empty panes."""
        self._is_paint_suspended = True
        self._paint_batch.enter_context(self.app.batch_update())
        self.set_timer(_MAX_PAINT_DELAY, self._resume_painting)

    def _resume_painting(self) -> None:
        if self._is_paint_suspended:
            self._is_paint_suspended = False
            if self.controller.is_loading and not self.controller.error:
                self._show_form()  # Loading is slow, so show the form without waiting for the prediction.
            self._paint_batch.close()
            self.refresh()
            self.call_after_refresh(self._start_outcomes)

    def _show_impacts(self, impacts: list[EditImpact] | InputError) -> None:
        self._sensor_impacts = (
            [EditImpact(str(impacts), StyleName.ERROR)] if isinstance(impacts, InputError) else impacts
        )
        self._show_form()

    def _show_form(self, *, refill: bool = False) -> None:
        state, prediction, error = self.controller.state, self.controller.in_form, self.controller.error
        spec = self.file.spec
        title = (spec.name or "Schedule") + " (edited)" * bool(spec.file and state.first.is_edited)
        impacts = [*self._sensor_impacts, *self._outcomes.impacts]
        about = [(f"{each.words}\n{each.detail}", each.style) for each in impacts]
        about.append((prediction.description if prediction else spec.place, StyleName.PLAIN))
        if prediction and prediction.assumptions:
            about.append(
                (f"The inspector lists {counted(len(prediction.assumptions), 'assumption')}.", StyleName.MUTED)
            )
        content = FormContent(state.in_form, title, prediction, state.side, error, about, self._outcomes.measured)
        self.form.show(content, refill=refill)

        labels = filter(None, (spec.name and title, state.side and f"Side {state.side}"))
        described = ": ".join([*labels, prediction.description]) if prediction else ""
        self.summary.show_message(str(error or described), impacts[-1] if impacts else None, is_error=bool(error))
        if error:
            self._resume_painting()
            self.panes.show_placeholder(f"{error} {_ERROR_HINTS[error.key == WHOLE_FILE]}", StyleName.ERROR)
        else:
            self.panes.show_placeholder("Loading…", StyleName.MUTED)
        self.update_footer()

    # The history and the forecast, which wait for the first frame.

    def _start_outcomes(self) -> None:
        if self.history.history:
            self._use_history()
        else:
            self.history.load()
            self._load_outcomes()

    def action_refresh_history(self) -> None:
        self.history.load()

    def _use_history(self) -> None:
        if self.history.history and self.history.history is not self.file.history:
            self.file.apply_history(self.history.history)
        if self.history.problem and self.view is None:
            self.show_notice(printable(self.history.problem))
        self._show_problem()

    def _show_problem(self) -> None:
        self.panes.move(partial(replace, problem=self.history.problem or self._outcomes.problem))

    def on_open_file_history_applied(self, event: OpenFile.HistoryApplied) -> None:
        if event.has_changed:
            self._apply_reload("")
        else:
            self._load_outcomes()

    def _load_outcomes(self) -> None:
        if self.controller.first and not self._is_paint_suspended:
            self._outcomes.load(self.controller.first, self.controller.second, self.controller.edits)

    def on_outcome_loader_loaded(self, event: OutcomeLoader.Loaded) -> None:
        self.panes.move(partial(moves.with_outcomes, first=event.first, second=event.second))

    def on_outcome_loader_edits_checked(self, event: OutcomeLoader.EditsChecked) -> None:
        self.panes.move(partial(replace, downstream=event.first, second_downstream=event.second))
        self._show_problem()
        self._show_form()

    # The form.

    def on_field_edited(self, event: FieldEdited) -> None:
        self.controller.edit(event.key, event.text, event.typing)

    def on_choices_requested(self, event: ChoicesRequested) -> None:
        from dagwhen.tui.explorer.dialogs import field_chooser

        def chosen(text: str | None) -> None:
            if text is not None:
                self.controller.edit(event.row.key, text)

        self.app.push_screen(field_chooser(event.row, event.typed), chosen)

    def on_field_editor_done(self) -> None:
        self.controller.load_pending_typing()
        self.set_focus(self.panes.calendar)

    def on_form_pane_moved(self) -> None:
        self.panes.set_class(self.form.is_open, "-editing")
        self.field_help.show(self.form.field_help)
        self.update_footer()

    def on_descendant_focus(self) -> None:
        if not self.form.has_focus_within:
            self.form.close()

    def on_summary_line_clicked(self) -> None:
        self.form.edit()

    def action_edit(self) -> None:
        self.form.edit()

    def action_new_cron(self) -> None:
        self.controller.edit(KIND, CronKind.label)
        self._show_form()
        self.form.edit("cron")

    def action_switch_reading(self) -> None:
        self.run_or_show_error(self.controller.switch_reading)

    def action_compare(self) -> None:
        self.controller.toggle_comparison()

    def action_undo(self) -> None:
        self.run_or_show_error(partial(self.controller.step, -1))

    def action_redo(self) -> None:
        self.run_or_show_error(partial(self.controller.step, 1))

    # Files.

    def _watch_files(self, *, restart: bool = False) -> None:
        files = [*filter(None, [self.file.spec.file]), *self.file.template_files, *self.controller.state.first.files]
        if restart or files != self._watched_files:
            self._watched_files = files
            self.watcher.watch(files, time.time_ns())

    def files_changed(self, files: list[Path]) -> None:
        if existing := list(filter(os.path.exists, files)):  # An editor may be halfway through replacing one.
            self.file.reload(existing)

    def on_open_file_reloaded(self, event: OpenFile.Reloaded) -> None:
        kept = " Your edits in the form still apply." * self.controller.state.first.is_edited
        self._apply_reload(event.notice + kept)

    def _apply_reload(self, notice: str) -> None:
        self._sensor_checker = SensorChecker.of(self.file.project, self.file.spec)
        self.controller.apply_reload(self.file.spec, notice)

    def on_open_file_reload_failed(self, event: OpenFile.ReloadFailed) -> None:
        self.show_notice(event.notice)

    def action_save(self) -> None:
        self.save(lambda: None)

    def save(self, then: Callable[[], object]) -> None:
        from dagwhen.tui.explorer.dialogs import SaveDialog

        def dialog(view: ExplorerView) -> SaveDialog:
            return SaveDialog([each.settings for each in (view.prediction, view.second) if each], self.file.seen)

        def saved(specs: list[ScheduleSpec]) -> None:
            notice = f"Saved to {specs[0].file}."
            self.file.mark_saved(specs)
            if self.file.spec is specs[0]:
                self._watch_files(restart=True)  # Do not report our own save as a change.
                self.controller.mark_saved(specs[0], notice)
            else:
                self.show_notice(notice)
            then()

        if self.controller.is_loading:  # Wait, so that the last keystrokes are saved too.
            self.controller.load_pending_typing()
            self._after_loading = partial(self.save, then)
        elif self.controller.error:
            self.show_notice("The schedule has an error. Correct it before saving.")
        else:
            self.open_dialog(dialog, saved)

    def action_findings(self) -> None:
        from dagwhen.tui.explorer.dialogs import findings_dialog

        self._wants_findings = self._outcomes.is_loading  # A preview's counts would be too low.
        if self._wants_findings:
            return
        is_loading = self.history.has_source and self.file.history is None and self.history.error is None
        remarks = ["The history is still loading, so its findings are not here yet."] * is_loading
        self.open_dialog(
            lambda view: findings_dialog(view, self.file.project, self._sensor_checker, remarks),
            lambda finding: self.move_cursor(partial(moves.to_finding, finding=finding)),
        )

    def action_copy(self) -> None:
        from dagwhen.tui.explorer.dialogs import CopyDialog

        self.open_dialog(lambda view: CopyDialog(view, self.file.project))

    def action_back(self) -> None:
        def step_back(view: ExplorerView | None) -> None:
            if view and view.trigger:
                self.move_cursor(partial(moves.set_trigger, trigger=None))
            elif self._target.from_board:
                first = self.controller.first
                edited = first.spec if first and self.controller.state.first.is_edited else None
                # What the history has settled since is no edit.
                opened = self.file.spec if self.file.spec.key == self._target.spec.key else self._target.spec
                self.post_message(ReturnToBoard(ExplorerClosed(opened, edited, self.reopen_commands())))

        if self.focused is not self.panes.calendar:
            self.set_focus(self.panes.calendar)
        elif self.view:
            self.panes.after_moves(step_back)
        else:
            step_back(None)
