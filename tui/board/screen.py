"""The board: every schedule of a project."""

from collections.abc import Iterable, Mapping, Sequence

from textual.app import ComposeResult
from textual.widgets import OptionList

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.opening import read_project
from dagwhen.engine.project.project import Project, Request
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import printable
from dagwhen.tui.dialogs.dialog import Options
from dagwhen.tui.screens.keys import COMMON_KEYS, Key
from dagwhen.tui.screens.main import Explore, Explored, MainScreen, Refused


class BoardScreen(MainScreen):
    def __init__(self, request: Request) -> None:
        super().__init__()
        self._request = request
        self._project: Project | None = None
        self._what_ifs: dict[int, Source] = {}
        self._list = Options()
        self._list.styles.height = "1fr"

    def compose(self) -> ComposeResult:
        yield self._list
        yield self.key_bar

    def offered_keys(self) -> Sequence[Key]:
        return COMMON_KEYS

    def help_sections(self) -> Mapping[str, Iterable[tuple[str, str]]]:
        return {"Keys": [(key.shown, key.help) for key in COMMON_KEYS]}

    def on_mount(self) -> None:
        self.jobs.start("read", "Reading", lambda job: read_project(self._request, job.each), self._show)

    def _show(self, project: Project | InputError) -> None:
        if isinstance(project, InputError):
            self.post_message(Refused(project))
            self.notify(str(project), markup=False)
        elif project.selected:
            self._project = project
            self._list.set_options(printable(source.name) for source in project.selected)
            self._list.highlighted = 0

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self._project:
            source = self._project.selected[event.option_index]
            self.post_message(Explore(self._project, source, self._what_ifs.get(id(source))))

    def on_explored(self, event: Explored) -> None:
        self._what_ifs[id(event.source)] = event.edited or event.source
