"""From the SOURCE argument as it is typed (a cron, a file, a folder, or one schedule in a file) to a loaded project."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import ProjectBoundary, exists, user_path
from dagwhen.engine.project.config import find_config
from dagwhen.engine.project.config_dirs import display_path, folders_up_to_root
from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from dagwhen.engine.settings.kinds import KIND_KEYS, kind_stated
from dagwhen.engine.settings.run_timing import PER_DAG_PARSERS, per_dag_values
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import listed, quoted, tidy


def existing_path(typed: str) -> SourcePath | None:
    if typed and exists(user_path(typed)):
        return SourcePath(user_path(typed))
    for colon in re.finditer(":", typed):
        if colon.start() and exists(path := user_path(typed[: colon.start()])):
            return SourcePath(path, typed[colon.end() :])
    return None


def is_url(typed: str) -> bool:
    return typed.strip().lower().startswith(("http://", "https://"))


def parse_source_path(typed: str) -> SourcePath | None:
    """The file or folder that SOURCE names. None if the text should be parsed as a cron."""
    if source_path := existing_path(typed):
        return source_path
    if is_url(typed):  # It is not quoted, since it may hold a password.
        raise InputError(
            "This command reads DAG files, and Airflow's URL does not give those. Give a file or a folder."
        )
    text = tidy(typed)
    one_word = " " not in text and not text.startswith(("@", "*")) and text.lower() not in ("none", "")
    if one_word or re.search(r"\.(py|toml|zip|ya?ml)(:|$)|/$", text):
        cron_like = re.fullmatch(r"[\d,/-]+", text)
        hint = " If it is a cron, quote it whole, as in '0 6 * * *'." if cron_like else ""
        raise InputError(f"There is no file or folder {quoted(typed)}.{hint}")
    return None


Progress = Callable[[list[Path]], Iterable[Path]]
Seen = Callable[[list[ScheduleSpec]], None]


class NoSchedule(InputError):
    """Neither the SOURCE argument nor a setting gives a schedule."""


def read_project(request: LoadRequest, progress: Progress = iter, seen: Seen | None = None) -> LoadedProject:
    """`progress` wraps the files to be read. `seen` gets each file's schedules before the release is final."""
    if request.paths:
        from dagwhen.engine.project.loader import load_paths  # The DAG reader is large, and a cron needs none of it.

        return load_paths(request, progress, seen)
    spec = ScheduleSpec(request.settings, custom=request.custom)
    if spec.kind is None and not spec.kind_or_default.is_time_based:
        raise NoSchedule(f"There is no schedule. Give a file or a folder, or one of {listed(KIND_KEYS, 'or')}.")
    if request.only:
        raise InputError("It chooses among the schedules of a file or folder, and there is none.", "only")
    if request.context:
        raise InputError("It gives upstreams to the DAGs of a file or folder, and there is none.", "context")
    for key in PER_DAG_PARSERS:
        if any(each.glob is not None for each in per_dag_values(request.settings.get(key, ""))):
            raise InputError("GLOB= chooses among the schedules of a file or folder. Give the value alone.", key)
    spec = spec.changed({key: text for key, text in request.settings.items() if key in PER_DAG_PARSERS})
    return LoadedProject(request, (spec,), (spec,))


def default_paths(request: LoadRequest) -> tuple[SourcePath, ...]:
    """The configuration's DAGs, where no setting names a kind of schedule."""
    if request.custom or kind_stated(request.settings):
        return ()
    config = find_config(folders_up_to_root(Path()))
    paths = [Path(os.path.relpath(config.root / each)) for each in config.dags]
    if config.file and (missing := next((path for path in paths if not exists(path)), None)):
        raise InputError(
            f"{display_path(config.file)}: dags has {quoted(str(missing))}, and there is no such file or folder."
        )
    boundary = ProjectBoundary.around(config.root, config.root)
    if config.file and (outside := next((path for path in paths if not boundary.contains(path)), None)):
        raise InputError(f"{display_path(config.file)}: dags has {quoted(str(outside))}, which is outside the project.")
    return tuple(SourcePath(path, is_typed=False) for path in paths)


def request_for(typed: str | None, request: LoadRequest) -> LoadRequest:
    """Add what SOURCE names to the request: a cron, a file, a folder, one schedule in either, or the configuration's
    DAGs.
    """
    if typed is None:
        return replace(request, paths=default_paths(request))
    if source_path := parse_source_path(typed):
        return replace(request, paths=(source_path,))
    if "cron" in request.settings:
        raise InputError(f"{quoted(typed)} is a cron too. For several, give each of them this way.", "cron")
    return replace(request, settings={"cron": typed, **request.settings})


def requests_for(typed: Sequence[str], request: LoadRequest) -> list[LoadRequest]:
    """Files and folders that share their pins and configuration are one project. Each cron is its own."""
    requests = [request_for(each, request) for each in typed] or [request_for(None, request)]
    if len(requests) == 1:
        return requests
    from dagwhen.engine.project.project_files import by_project

    paths = list(dict.fromkeys(source_path for each in requests for source_path in each.paths))
    together = [replace(request, paths=group) for group in by_project(paths)] if paths else []
    return [*together, *(each for each in requests if not each.paths)]
