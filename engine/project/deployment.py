"""The deployment's settings, Variables and environment, from the shell, the project's files and exports."""

import configparser
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.dagfiles.deployment import DeployedValue, Deployment
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes, reading_settings_in, user_path
from dagwhen.engine.masking import masked
from dagwhen.engine.project.config_dirs import build_files_in, display_path, text_or_empty
from dagwhen.engine.project.docker_files import astro_variables, container_in, is_compose, is_dockerfile, is_unreadable
from dagwhen.engine.releases import Release
from dagwhen.engine.text import printable
from dagwhen.engine.times.zone_names import parse_zone

_OPTIONS = {
    "reading": ("scheduler", "create_cron_data_intervals"),
    "catchup": ("scheduler", "catchup_by_default"),
    "tz": ("core", "default_timezone"),
    "ignore_syntax": ("core", "dag_ignore_file_syntax"),
    "max_active_runs": ("core", "max_active_runs_per_dag"),
    "safe_mode": ("core", "dag_discovery_safe_mode"),
    "sensitive_names": ("core", "sensitive_var_conn_names"),
    "sensor_timeout": ("sensors", "default_timeout"),
}
SETTING_VARIABLES = {key: f"AIRFLOW__{section}__{option}".upper() for key, (section, option) in _OPTIONS.items()}
_BOOLEANS = dict.fromkeys(("t", "true", "1"), True) | dict.fromkeys(("f", "false", "0"), False)
_CONFIG_FOLDERS = ("", "config", "docker", "docker/config")
# Airflow writes every section into a new airflow.cfg, and Airflow 2 has none of these.
_SECTIONS_OF_3 = ("dag_processor", "api_auth", "execution_api")

_VARIABLE_PREFIX = "AIRFLOW_VAR_"
_POLICY_ENTRY_POINT = re.compile(r"""["']airflow\.policy["']\]\s*[^=\n]{1,99}= *["']([\w.]+)""")
_FOR_TESTS = re.compile(r"(?i)(?<![a-z])(test\w*|ci|e2e|docs?|lint|example|sample)(?![a-z])")
_FOR_DEVELOPMENT = re.compile(r"(?i)(?<![a-z])(dev\w*|local|stag\w*)(?![a-z])")
# These name folders of a machine, which are mapped to the project's in any case.
_NOT_PASSED_ON = ("AIRFLOW_HOME", "AIRFLOW_CONFIG", "AIRFLOW__CORE__DAGS_FOLDER", "HOME", "PATH", "PYTHONPATH")


class _Setting(NamedTuple):
    key: str
    text: str | None  # None where the file cannot be read.
    origin: str


class DeploymentSettings:
    """The settings, Variables and environment that the files in these folders define. The nearest folder wins."""

    def __init__(self, folders: Sequence[Path]) -> None:
        shell = {name: text for name, text in os.environ.items() if name.startswith("AIRFLOW")}
        self._given = list(_in_environment(shell, ""))
        self._environment = {name: DeployedValue(text) for name, text in shell.items()}
        self._astro_variables: dict[str, DeployedValue] = {}
        self._policy_files: tuple[str, ...] = ()
        for folder in folders:
            with reading_settings_in(folder):
                self._add_files_in(folder)
        self._own_file = self._add_airflow_cfg(folders)
        self._stated_variables: dict[str, object] = {}

    def add_variables(self, configured: Mapping[str, object], export: Path | None) -> None:
        self._stated_variables = {**configured, **(_exported(export) if export else {})}

    def _add_files_in(self, folder: Path) -> None:
        self._policy_files = self._policy_files or _policy_files(folder)
        for file in _container_files(folder):
            origin, environment = display_path(file), container_in(file).environment
            self._given += _in_environment(environment, origin)
            # What is left of `${NAME}` comes from a shell that cannot be seen.
            known = {name: DeployedValue(text, origin) for name, text in environment.items() if "$" not in text}
            self._environment = known | self._environment
            if is_unreadable(file):
                named = (key for key, variable in SETTING_VARIABLES.items() if variable in text_or_empty(file))
                self._given += (_Setting(key, None, origin) for key in named)
        if os.path.isfile(file := folder / "airflow_settings.yaml"):
            own = {name: DeployedValue(text, display_path(file)) for name, text in astro_variables(file).items()}
            self._astro_variables = own | self._astro_variables

    def _add_airflow_cfg(self, folders: Sequence[Path]) -> Path | None:
        # A folder of DAGs is often a repository of its own, inside Airflow's home.
        places = [(folder, side) for folder in folders for side in _CONFIG_FOLDERS]
        for folder, side in (*places, *((folder, "") for folder in folders[-1].parents)):
            if os.path.isfile(file := folder / side / "airflow.cfg"):
                with reading_settings_in(folder):
                    self._given += _in_config(file)
                return file
        return None

    def under(self, release: Release | None) -> Deployment:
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
        words = [word for each in defaults.pop("sensitive_names", "").lower().split(",") if (word := each.strip())]
        environment = _masked({k: each for k, each in self._environment.items() if k not in _NOT_PASSED_ON}, words)
        in_environment = {
            name.removeprefix(_VARIABLE_PREFIX): each
            for name, each in environment.items()
            if name.startswith(_VARIABLE_PREFIX)
        }
        stated = {name: DeployedValue(_stored(value)) for name, value in self._stated_variables.items()}
        variables = _masked(self._astro_variables | stated, words)
        return Deployment(release, defaults, assumptions, variables, in_environment, environment, self._policy_files)

    def _in_home(self, release: Release | None) -> list[_Setting]:
        """The machine's own airflow.cfg may be another project's, so it counts only for the same major release."""
        home = os.environ.get("AIRFLOW_HOME")
        named = os.environ.get("AIRFLOW_CONFIG") or (home and os.path.join(home, "airflow.cfg"))
        if self._own_file or release is None or not named or not os.path.isfile(file := user_path(named)):
            return []
        parser = _parsed(file)
        return list(_in_config(file)) if parser and _major_of(parser) in (None, release.major) else []


def _masked(values: Mapping[str, DeployedValue], more_words: Sequence[str]) -> dict[str, DeployedValue]:
    return {name: each._replace(text=masked(name, each.text, more_words)) for name, each in values.items()}


def _policy_files(folder: Path) -> tuple[str, ...]:
    """airflow_local_settings.py, and the modules that a package registers as `airflow.policy` entry points."""
    local = (folder / side / "airflow_local_settings.py" for side in ("config", "docker/config", "", "dags", "plugins"))
    files = [*filter(os.path.isfile, local)][:1]
    for home in (folder, folder / "plugins"):
        for module in _POLICY_ENTRY_POINT.findall(text_or_empty(home / "pyproject.toml")):
            paths = (home / top / module.replace(".", "/") for top in ("", "src"))
            files += filter(os.path.isfile, (Path(f"{path}{end}.py") for path in paths for end in ("", "/__init__")))
    return tuple(map(str, files))


def _container_files(folder: Path) -> list[Path]:
    """Highest priority first: an override file, a compose file, .env, a Dockerfile. Then those for development."""
    files = [file for file in build_files_in(folder) if not _FOR_TESTS.search(str(file.relative_to(folder)))]
    composed = sorted(
        filter(is_compose, files), key=lambda file: (not re.search("override|prod", file.name), len(file.name))
    )
    ordered = [*composed, *(file for file in files if file.name == ".env"), *filter(is_dockerfile, files)]
    return sorted(ordered, key=lambda file: bool(_FOR_DEVELOPMENT.search(str(file.relative_to(folder)))))


def _in_environment(environment: Mapping[str, str], origin: str) -> Iterator[_Setting]:
    for key, variable in SETTING_VARIABLES.items():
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
    """The major release that an airflow.cfg is for. None for a short file that would suit either."""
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
    if key == "sensitive_names":
        return text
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
    return str(on).lower() if key != "reading" else "interval" if on else "trigger"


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
