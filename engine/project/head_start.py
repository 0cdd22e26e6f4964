"""Beginning on a folder's schedules while forks still read the rest. It only ever saves time."""

from contextlib import suppress

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import Project, Request
from dagwhen.engine.settings.source import Source


class HeadStart:
    def __init__(self, request: Request) -> None:
        self._request = request
        self.project = Project(request, (), ())  # The one that is read is made from it, and so has its forecasts.
        self._overridden: dict[int, tuple[Source, Source]] = {}

    def offer(self, sources: list[Source]) -> None:
        """Those of one file, read under the project's release."""
        request = self._request
        if request.meanwhile is None or request.custom or request.only or any(each.name for each in request.places):
            return
        for source in sources:
            with suppress(InputError):  # It is met again in its turn.
                self._overridden[id(source)] = source, (asked := self.overridden(source, among_others=True))
                request.meanwhile(self.project.forecast(asked))

    def overridden(self, source: Source, *, among_others: bool) -> Source:
        """With the request's own settings on top."""
        if among_others and id(source) in self._overridden:
            return self._overridden[id(source)][1]
        custom = self._request.custom
        return (source.with_class(custom) if custom else source).changed(self._request.settings, lenient=among_others)
