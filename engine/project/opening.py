"""The way in: from a SOURCE as it is typed to a project. The file readers load only where there is a file."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import exists
from dagwhen.engine.project.config import find_config
from dagwhen.engine.project.locate import Place, place_of
from dagwhen.engine.project.project import Project, Request
from dagwhen.engine.project.surroundings import shown, upwards
from dagwhen.engine.settings.kinds import KIND_KEYS, kind_stated
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import listed, quoted

Progress = Callable[[list[Path]], Iterable[Path]]
Seen = Callable[[list[Source]], None]


class NoSchedule(InputError):
    """Neither a source nor a setting gives one."""


def read_project(request: Request, progress: Progress = iter, seen: Seen | None = None) -> Project:
    """`progress` wraps the files to be read. `seen` gets each file's schedules before the project has settled them."""
    if request.places:
        from dagwhen.engine.project.reading import read_places

        return read_places(request, progress, seen)
    source = Source(request.settings, custom=request.custom)
    if source.kind is None and not source.kind_or_default.on_a_clock:
        raise NoSchedule(f"There is no schedule. Give a file or a folder, or one of {listed(KIND_KEYS, 'or')}.")
    if request.only:
        raise InputError("It chooses among the schedules of a file or folder, and there is none.", "only")
    return Project(request, (source,), (source,))


def default_places(request: Request) -> tuple[Place, ...]:
    """The configuration's DAGs, where no setting names a kind of schedule."""
    if request.custom or kind_stated(request.settings):
        return ()
    config = find_config(upwards(Path()))
    paths = [Path(os.path.relpath(config.root / each)) for each in config.dags]
    if config.file and (missing := next((path for path in paths if not exists(path)), None)):
        raise InputError(f"{shown(config.file)}: dags has {quoted(str(missing))}, and there is no such file or folder.")
    return tuple(map(Place, paths))


def request_for(typed: str | None, request: Request) -> Request:
    """With what this SOURCE names: a cron, a file, a folder, one schedule in either, or the configuration's DAGs."""
    if typed is None:
        return replace(request, places=default_places(request))
    if place := place_of(typed):
        return replace(request, places=(place,))
    if "cron" in request.settings:
        raise InputError(f"{quoted(typed)} is a cron too. For several, give each of them this way.", "cron")
    return replace(request, settings={"cron": typed, **request.settings})


def requests_for(typed: Sequence[str], request: Request) -> list[Request]:
    """Files and folders that share their pins and configuration are one project. Each cron is its own."""
    requests = [request_for(each, request) for each in typed] or [request_for(None, request)]
    if len(requests) == 1:
        return requests
    from dagwhen.engine.project.reading import by_project

    places = list(dict.fromkeys(place for each in requests for place in each.places))
    together = [replace(request, places=group) for group in by_project(places)] if places else []
    return [*together, *(each for each in requests if not each.places)]
