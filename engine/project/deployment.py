"""The deployment's Airflow settings and Variables, from the shell, container files, airflow.cfg and exports."""

import configparser
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes, user_path
from dagwhen.engine.project.config_dirs import build_files_in, display_path, text_or_empty
from dagwhen.engine.project.containers import container_in, is_compose, is_dockerfile, is_unreadable
from dagwhen.engine.releases import Release
from dagwhen.engine.text import printable
from dagwhen.engine.times.zone_names import parse_zone

_OPTIONS = {
    "reading": ("scheduler", "create_cron_data_intervals"),
    "catchup": ("scheduler", "catchup_by_default"),
    "tz": ("core", "default_timezone"),
    "ignore_syntax": ("core", "dag_ignore_file_syntax"),
    "max_active_runs": ("core", "max_active_runs_per_dag"),
    "sensor_timeout": ("sensors", "default_timeout"),
}
_VARIABLES = {key: f"AIRFLOW__{section}__{option}".upper() for key, (section, option) in _OPTIONS.items()}
_BOOLEANS = dict.fromkeys(("t", "true", "1"), True) | dict.fromkeys(("f", "false", "0"), False)
_CONFIG_FOLDERS = ("", "config", "docker", "docker/config")
# Airflow writes every section into a new airflow.cfg, and Airflow 2 has none of these.
_SECTIONS_OF_3 = ("dag_processor", "api_auth", "execution_api")


class _Setting(NamedTuple):
    key: str
    text: str | None  # None where the file cannot be read.
    origin: str


class DeploymentSettings:
    """What is set around these folders, nearest first."""

    def __init__(self, folders: Sequence[Path]) -> None:
        files = [file for folder in folders for file in _container_files(folder)]
        self._given = list(_in_environment(os.environ, ""))
        for file in files:
            self._given += _in_environment(container_in(file).environment, display_path(file))
            if is_unreadable(file):
                named = (key for key, variable in _VARIABLES.items() if variable in text_or_empty(file))
                self._given += (_Setting(key, None, display_path(file)) for key in named)
        # A folder of DAGs is often a repository of its own, inside Airflow's home.
        candidates = [folder / side / "airflow.cfg" for folder in folders for side in _CONFIG_FOLDERS]
        candidates += [folder / "airflow.cfg" for folder in folders[-1].parents]
        self._own_file = next(filter(os.path.isfile, candidates), None)
        if self._own_file:
            self._given += _in_config(self._own_file)

    def under(self, release: Release | None, variables: Mapping[str, str]) -> Deployment:
        defaults: dict[str, str] = {}
        assumptions: dict[str, str] = {}
        for key, text, origin in (*self._given, *self._in_home(release)):
            option = _OPTIONS[key][1]
            if key in assumptions:
                continue
            if text is None:
                assumptions[key] = f"Left {origin} out, as it cannot be read."
            elif (value := _value(key, text)) is None:
                assumptions[key] = f"Left out {option} = {text} from {origin}, as it has no meaning here."
            else:
                defaults[key] = value
                assumptions[key] = f"Took {option} = {text} from {origin}."
        return Deployment(release, defaults, assumptions, variables)

    def _in_home(self, release: Release | None) -> list[_Setting]:
        """The machine's own airflow.cfg may be another project's, so it counts only for the same major release."""
        home = os.environ.get("AIRFLOW_HOME")
        named = os.environ.get("AIRFLOW_CONFIG") or (home and os.path.join(home, "airflow.cfg"))
        if self._own_file or release is None or not named or not os.path.isfile(file := user_path(named)):
            return []
        parser = _parsed(file)
        return list(_in_config(file)) if parser and _major_of(parser) in (None, release.major) else []


def _container_files(folder: Path) -> list[Path]:
    """A compose file's environment is set over its image's, and an override file's over both."""
    files = build_files_in(folder)
    composed = sorted(filter(is_compose, files), key=lambda file: ("override" not in file.name, len(file.name)))
    return [*composed, *filter(is_dockerfile, files)]


def _in_environment(environment: Mapping[str, str], origin: str) -> Iterator[_Setting]:
    for key, variable in _VARIABLES.items():
        if text := printable(environment.get(variable, "")).strip():
            yield _Setting(key, text, origin or variable)


def _parsed(file: Path) -> configparser.ConfigParser | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(text_or_empty(file))
    except configparser.Error:
        return None
    return parser


def _major_of(parser: configparser.ConfigParser) -> int | None:
    """None for a short file, written by hand, that could be either's."""
    if any(parser.has_section(section) for section in _SECTIONS_OF_3):
        return 3
    return 2 if parser.has_section("webserver") or parser.has_option("scheduler", "dag_dir_list_interval") else None


def _in_config(file: Path) -> Iterator[_Setting]:
    parser = _parsed(file)
    for key, (section, option) in _OPTIONS.items():
        if parser is None:
            yield _Setting(key, None, display_path(file))
        elif text := printable(parser.get(section, option, fallback="")).strip():
            yield _Setting(key, text, display_path(file))


def _value(key: str, text: str) -> str | None:
    if key == "ignore_syntax":
        return text if text in ("glob", "regexp") else None
    if key == "max_active_runs":
        return text if re.fullmatch(r"[1-9][0-9]{0,8}", text) else None
    if key == "sensor_timeout":
        return text if re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", text) else None
    if key == "tz":
        try:
            return parse_zone(text).name
        except InputError:
            return None
    if (on := _BOOLEANS.get(text.lower())) is None:
        return None
    return str(on).lower() if key == "catchup" else "interval" if on else "trigger"


_PREFIX = "AIRFLOW_VAR_"


class Variables(Mapping[str, str]):
    """As in Airflow, AIRFLOW_VAR_NAME wins, and answers for the name in any letter case."""

    def __init__(self, configured: Mapping[str, object], export: Path | None) -> None:
        given = {**configured, **(_exported(export) if export else {})}
        self._stored = {name: _stored(value) for name, value in given.items()}
        self._shell = {
            name.removeprefix(_PREFIX): text for name, text in os.environ.items() if name.startswith(_PREFIX)
        }

    def __getitem__(self, name: str) -> str:
        return self._shell[name.upper()] if name.upper() in self._shell else self._stored[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._stored, **self._shell})

    def __len__(self) -> int:
        return len({**self._stored, **self._shell})


def _stored(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, default=str)


def _exported(file: Path) -> dict[str, object]:
    try:
        export = json.loads(decode(read_bytes(file)))
    except InputError as error:
        raise InputError(str(error), "variables") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}.", "variables") from None
    if not isinstance(export, dict):
        raise InputError(f"{file} is not one JSON object, as `airflow variables export` writes.", "variables")
    # A Variable that has a description is exported with it.
    return {
        name: value["value"] if isinstance(value, dict) and value.keys() == {"value", "description"} else value
        for name, value in export.items()
    }
