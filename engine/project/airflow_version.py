"""Which Airflow release a project runs on: from the pins in its requirements and images, or from its DAG files."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import reading_settings_in
from dagwhen.engine.project.config import ProjectConfig
from dagwhen.engine.project.config_dirs import build_files_in, display_path, text_or_empty
from dagwhen.engine.project.docker_files import container_in, is_compose, is_dockerfile
from dagwhen.engine.releases import KNOWN, NEWEST, Release
from dagwhen.engine.settings.spec import ScheduleSpec

_VERSION = r"\d+(?:\.\d+){0,2}"
_REQUIREMENT = re.compile(
    r"(?i)(?<![\w/.-])apache[-_.]airflow(?:[-_.]core)? *(?:\[[^\]\n]{0,2000}\])?[\"']? *\(?"
    r"((?: *(?:[<>]=?|[=!~]==?) *v?\d[\w.*+]* *,?)+)"
)
_FROM_GIT = re.compile(r"github\.com/apache/airflow(?:\.git)?@v?(\d+\.\d+\.\d+)\b")
_CONSTRAINTS_URL = re.compile(r"/airflow/(?:refs/(?:tags|heads)/)?constraints-(\d+[.-]\d+(?:\.\d+)?)\w*/")


class ReleasePin(NamedTuple):
    file: Path
    allowed: str  # A PEP 440 specifier.

    @property
    def exact(self) -> str | None:
        """The one release or series that it names. None if it is a range."""
        found = re.search(rf"(?:^|,)===?v?({_VERSION})(?![.\d]*\*)", self.allowed)
        return found[1] if found else None

    def allows(self, version: str) -> bool:
        with suppress(InvalidSpecifier):
            return SpecifierSet(self.allowed).contains(version)
        return False

    def releases(self) -> list[Release]:
        """For each major version, the newest release that the pin allows, oldest first."""
        if self.exact:
            texts = [self.exact]
        else:
            newest = {each[0]: each for each in KNOWN if self.allows(".".join(map(str, each)))}
            bounds = re.findall(rf"(?<!!)[=>]=?({_VERSION})", self.allowed)
            below = ["2.7"] if self.allows("2.7.0") or self.allows("2.0.0") else []
            texts = [f"{major}.{minor}" for major, minor, _ in newest.values()] or bounds[-1:] or below
        releases = []
        for text in texts:
            with suppress(InputError):
                releases.append(Release.parse(text))
        return releases


def specifiers_in(text: str) -> Iterator[str]:
    """The version specifiers for Airflow itself, in requirements or in a pip command."""
    yield from (found[1].replace(" ", "").rstrip(",") for found in _REQUIREMENT.finditer(text))
    yield from (f"=={version}" for version in _FROM_GIT.findall(text))


def constrained_in(text: str) -> Iterator[str]:
    """The release that a constraints URL is for. This is weak evidence, since upgrades often miss it."""
    return (f"=={version.replace('-', '.')}" for version in _CONSTRAINTS_URL.findall(text))


def without_comments(text: str) -> str:
    return re.sub(r"#(?<!\S#).*", "", text)


_NAME = re.compile(r"(?i)apache[-_.]airflow([-_.]core)?(\[.*\])?")
_INCLUDED = re.compile(r"(?m)^(?:-[rc]|--requirement|--constraint)[ =]*([\w./-]+)[ \t]*$")
_LOCKED = re.compile(r'(?m)^name = "apache-airflow"\nversion = "([^"]+)"')


def is_requirements(file: Path) -> bool:
    named = re.search("(?i)requirements|constraints", file.name) or file.parent.name == "requirements"
    return bool(named) and file.suffix in (".txt", ".in", ".pip", ".lock")


def in_requirements(file: Path) -> Iterator[str]:
    return specifiers_in(_with_included(file))


def in_constraints_url(file: Path) -> Iterator[str]:
    return constrained_in(_with_included(file))


def _with_included(file: Path) -> str:
    text = without_comments(text_or_empty(file))
    return "\n".join(
        [text, *(without_comments(text_or_empty(file.parent / name)) for name in _INCLUDED.findall(text)[:20])]
    )


def is_lock(file: Path) -> bool:
    return bool(re.fullmatch(r"(poetry|uv|pdm|Pipfile)\.lock|pylock(\..+)?\.toml", file.name))


def in_lock(file: Path) -> Iterator[str]:
    text = text_or_empty(file)
    if file.name == "Pipfile.lock":
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            yield str(json.loads(text)["default"]["apache-airflow"]["version"])
    # A lock for several Pythons lists a release for each, oldest first.
    yield from (f"=={version}" for version in reversed(_LOCKED.findall(text)))


def is_project_file(file: Path) -> bool:
    return file.name in ("pyproject.toml", "Pipfile")


def in_project_file(file: Path) -> Iterator[str]:
    if "airflow" not in (text := text_or_empty(file)).lower():
        return
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError):
        return
    poetry = _at(document, "tool", "poetry")
    groups = _at(poetry, "group")
    yield from _in_list(_at(document, "project", "dependencies"))
    yield from _in_table(_at(poetry, "dependencies") or _at(document, "packages"))
    yield from _in_list(_at(document, "tool", "uv", "constraint-dependencies"))
    yield from _in_list([_at(document, "project", "optional-dependencies"), _at(document, "dependency-groups")])
    for group in groups.values() if isinstance(groups, dict) else ():
        yield from _in_table(_at(group, "dependencies"))
    yield from _in_table(_at(poetry, "dev-dependencies") or _at(document, "dev-packages"))
    yield from _in_list(_at(document, "tool", "uv", "dev-dependencies"))
    yield from _in_list([_at(document, "tool", "pdm", "dev-dependencies"), _at(document, "tool", "hatch", "envs")])


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _in_list(items: object) -> Iterator[str]:
    for item in items.values() if isinstance(items, dict) else items if isinstance(items, list) else ():
        yield from specifiers_in(item) if isinstance(item, str) else _in_list(item)


def _in_table(table: object) -> Iterator[str]:
    """Poetry's and Pipenv's form, where a bare version is exact, and ^ and ~ are ranges."""
    for name in filter(_NAME.fullmatch, table if isinstance(table, dict) else ()):
        given = _at(table, name)
        given = given[-1] if isinstance(given, list) and given else given  # One for each Python.
        if isinstance(given := _at(given, "version") if isinstance(given, dict) else given, str) and given != "*":
            given = given.replace(" ", "")
            if found := re.fullmatch(r"([~^])((\d+)(\.\d+)?[.\d]*)", given):
                yield f">={found[2]},=={found[3]}{found[4] if found[1] == '~' and found[4] else ''}.*"
            else:
                yield f"=={given}" if given[:1].isdigit() else given


_NAMED_FOR_AIRFLOW = (
    re.compile(r"composer-[\w.-]*?airflow-(\d+\.\d+(?:\.\d+)?)"),
    re.compile(
        r"(?:apache/airflow|bitnami\w*/airflow[\w-]*|/ap-airflow|/docker-airflow):(?:slim-)?(\d+\.\d+(?:\.\d+)?)"
    ),
    re.compile(r"mwaa-local:(\d+[._]\d+(?:[._]\d+)?)"),
    re.compile(r"(?:astro\S*/|astro-)runtime:(3\.\d+)-\d"),
)
# Before Airflow 3, Astro Runtime counted its own versions: 4 held Airflow 2.2, and 13 holds 2.11.
_OLD_ASTRO = re.compile(r"astro-runtime:([4-9]|1[0-3])(?!\d)")
_ASTRO_AHEAD = 2


def in_container(file: Path) -> Iterator[str]:
    """What pip installs comes first, since it replaces what the image holds."""
    container = container_in(file)
    for command in container.commands:
        yield from specifiers_in(command)
    for image in container.images:
        yield from in_image(image)


def in_image(image: str) -> Iterator[str]:
    if found := next(filter(None, (pattern.search(image) for pattern in _NAMED_FOR_AIRFLOW)), None):
        yield f"=={found[1].replace('_', '.')}"
    elif found := _OLD_ASTRO.search(image):
        yield f"==2.{int(found[1]) - _ASTRO_AHEAD}"


def in_container_constraints(file: Path) -> Iterator[str]:
    return constrained_in("\n".join(container_in(file).commands))


_FILE = re.compile(
    r"(?i)setup\.cfg|tox\.ini|makefile|justfile|\.env(\..+)?|.+\.tf|requirements.*\.txt"
    r"|(environment|.*values.*|\.gitlab-ci|cloudbuild.*)\.ya?ml"
)
_FOLDERS = (".devcontainer", "airflow", "build", "composer", "deploy", "helm", "infra", "terraform", "tests")
_SETTING = re.compile(
    r"""(?im)(?:(?<![\w.-])(?:airflow_?version|defaultAirflowTag)["']? {0,9}(?:[?:]?=|:| ) {0,9}["']?"""
    r"|^ {0,9}- airflow==?)(\d\.\d+(?:\.\d+)?)"
)
_LONGEST_LINE = 500


def pins_in_other_files(folder: Path) -> Iterator[ReleasePin]:
    near = [file for each in (folder, *(folder / name for name in _FOLDERS)) for file in build_files_in(each)]
    files = [file for file in near if _FILE.fullmatch(file.name) or is_dockerfile(file) or is_compose(file)]
    for file in (folder / "setup.py", *files, *build_files_in(folder / ".github" / "workflows")):
        yield from (ReleasePin(file, allowed) for allowed in _in_text(without_comments(text_or_empty(file))))


def _in_text(text: str) -> Iterator[str]:
    yield from specifiers_in(text)
    yield from (f"=={version}" for version in _SETTING.findall(text))
    for line in text.splitlines():
        yield from in_image(line[:_LONGEST_LINE])
    yield from constrained_in(text)


# Within one folder, the earlier sort of file wins.
_FORMATS = (
    (is_lock, in_lock),
    (is_requirements, in_requirements),
    (is_project_file, in_project_file),
    (is_dockerfile, in_container),
    (is_compose, in_container),
    (is_requirements, in_constraints_url),
    (is_dockerfile, in_container_constraints),
    (is_compose, in_container_constraints),
)
_NOT_DEPLOYED = re.compile(r"(?i)(?<![a-z])(dev\w*|test\w*|ci|docs?|lint|local|old|legacy|bak|backup)(?![a-z])")


def find_pin(folders: Sequence[Path]) -> ReleasePin | None:
    """The nearest pin.

    An exact pin is preferred to a range if it is in the same folder, or further up and within the range.
    """
    nearest: ReleasePin | None = None
    for folder in folders:
        first = None
        with reading_settings_in(folder):
            for pin in _pins_at(folder):
                if pin.exact and (nearest is None or nearest.allows(pin.exact)):
                    return pin
                first = first or pin
        nearest = nearest or first
    for folder in () if nearest else folders:
        with reading_settings_in(folder):
            if found := next((pin for pin in pins_in_other_files(folder) if pin.releases()), None):
                return found
    return nearest


def _pins_at(folder: Path) -> Iterator[ReleasePin]:
    """The pins in a folder, most reliable first. Each file is read only when its pins are needed."""
    files = sorted(
        build_files_in(folder), key=lambda file: (file.parent != folder, "override" not in file.name, len(file.name))
    )
    readers = [(file, read) for suits, read in _FORMATS for file in filter(suits, files)]
    readers.sort(key=lambda each: bool(_NOT_DEPLOYED.search(str(each[0].relative_to(folder)))))
    pins = (ReleasePin(file, allowed) for file, read in readers for allowed in read(file))
    return (pin for pin in pins if pin.releases())


_BOTH = "each file as it shows, since some need the one and some the other"


class ReleaseChoice(NamedTuple):
    release: Release | None = None  # None until the files have shown which, or where they show both.
    origin: str = ""
    candidates: tuple[Release, ...] = (Release.parse("2"), NEWEST)  # One for each major release.
    is_a_guess: bool = False  # The project could as well be on the other major release.

    @classmethod
    def from_pins(cls, given: Release | None, config: ProjectConfig, folders: Sequence[Path]) -> Self:
        if given:
            return cls(given)
        if config.release and config.file:
            return cls(config.release, f"from {display_path(config.file)}")
        if (pin := find_pin(folders)) is None:
            return cls()
        releases = tuple(pin.releases())
        origin = f"from {display_path(pin.file)}" if pin.exact else f"from {pin.allowed} in {display_path(pin.file)}"
        return cls(releases[0] if len(releases) == 1 else None, origin, releases)

    def with_hints_from(self, specs: Sequence[ScheduleSpec]) -> Self:
        dags = [spec.dag for spec in specs if spec.dag]
        needs_2 = next((f"{dag.airflow_2_hint} at {dag.location}" for dag in dags if dag.airflow_2_hint), "")
        needs_3 = next((f"{dag.airflow_3_hint} at {dag.location}" for dag in dags if dag.airflow_3_hint), "")
        if needs_2 and needs_3:
            return self._replace(origin=_BOTH)
        if hint := needs_2 or needs_3:
            return self._replace(release=self.candidates[0 if needs_2 else -1], origin=f"from {hint}")
        origin = self.origin or "since nothing pins or shows another"
        return self._replace(release=self.candidates[-1], origin=origin, is_a_guess=True)
