"""What Dockerfiles, compose files and .env files say: their images, what they install, and their environment."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from dagwhen.engine.masking import masked
from dagwhen.engine.project.config_dirs import text_or_empty

_DOCKERFILE = re.compile(r"(?i)(.+\.)?(docker|container)file([._-].+)?")
_COMPOSE = re.compile(r"(?i)(docker[-_])?compose([._-].+)?\.ya?ml")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^{}]*)|:?\?[^{}]*)?\})")
_QUOTED = re.compile(r"""["'\\#]""")
_ENV_LINE = re.compile(r"(?m)^[ \t]*(?:export )?([\w.-]+) ?= ?(.*)")
_ENV_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\])*)\1""")
_READS_DAGS = re.compile(r"scheduler|dag.?processor")
_DEEPEST_DEFAULT = 3


class Container(NamedTuple):
    images: list[str]
    commands: list[str]
    environment: dict[str, str]


def is_dockerfile(file: Path) -> bool:
    return bool(_DOCKERFILE.fullmatch(file.name)) and file.suffix != ".dockerignore"


def is_compose(file: Path) -> bool:
    return bool(_COMPOSE.fullmatch(file.name))


def is_unreadable(file: Path) -> bool:
    return is_compose(file) and _services(text_or_empty(file)) is None


def container_in(file: Path) -> Container:
    if file.name == ".env":
        return Container([], [], _env_file(file))
    return _compose(file) if is_compose(file) else _dockerfile(text_or_empty(file), {})


def _expanded(text: str, values: Mapping[str, str]) -> str:
    """Expand $NAME and ${NAME:-default}. A name with no value and no default is left as it is."""
    for _ in range(_DEEPEST_DEFAULT):
        text = _VARIABLE.sub(lambda found: (values.get(found[1] or found[2]) or found[3] or found[0])[:1000], text)
    return text


def _dockerfile(text: str, build_arguments: Mapping[str, str]) -> Container:
    container = Container([], [], {})
    values: dict[str, str] = {}
    for line in re.sub(r"\\[ \t]*\n", " ", re.sub(r"(?m)^[ \t]*#.*\n?", "", text)).splitlines():
        word, _, rest = line.strip().replace("\t", " ").partition(" ")
        word, rest = word.upper(), _expanded(rest.strip(), values)
        if word == "FROM":
            container.images[:0] = [each for each in rest.split() if not each.startswith("--")][:1]  # Last stage first.
        elif word == "RUN":
            container.commands.append(rest)
        elif word == "ARG":
            values |= {name: build_arguments.get(name) or value for name, value in _assignments(rest) if value}
            values |= {name: build_arguments[name] for name in rest.split() if name in build_arguments}
        elif word == "ENV":
            values |= dict(_assignments(rest))
            container.environment.update(_assignments(rest))
    return container


def _assignments(text: str) -> list[tuple[str, str]]:
    with suppress(ValueError):
        words = shlex.split(text, comments=True) if _QUOTED.search(text) else text.split()
        if words and "=" not in words[0]:
            words = [f"{words[0]}={' '.join(words[1:])}"]
        pairs = (word.partition("=") for word in words)
        return [(name, masked(name, value)) for name, equals, value in pairs if equals]
    return []


def _env_file(file: Path) -> dict[str, str]:
    """Parse a .env file. Unlike in a shell, a value with spaces, such as a cron, needs no quotes."""
    values: dict[str, str] = {}
    for name, written in _ENV_LINE.findall(text_or_empty(file)):
        quoted = _ENV_QUOTED.match(written)
        text = quoted[2].replace(f"\\{quoted[1]}", quoted[1]) if quoted else re.sub(r"(^|\s)#.*", "", written).strip()
        values[name] = masked(name, text if written.startswith("'") else _expanded(text, values))
    return values


def _compose(file: Path) -> Container:
    container, values = Container([], [], {}), _env_file(file.with_name(".env"))
    for service in _services(text_or_empty(file)) or ():
        build = service.get("build")
        if isinstance(build := {"context": build} if isinstance(build, str) else build, dict):
            arguments = _mapping(build.get("args"), values)
            built = file.parent / str(build.get("context", ".")) / str(build.get("dockerfile", "Dockerfile"))
            _add(container, _dockerfile(str(build.get("dockerfile_inline") or text_or_empty(built)), arguments))
        environment: dict[str, str] = {}
        names = service.get("env_file")
        for name in names if isinstance(names, list) else [names]:
            if isinstance(name := name.get("path") if isinstance(name, dict) else name, str):
                environment |= _env_file(file.parent / name)
        environment |= _mapping(service.get("environment"), values)
        image = service.get("image")
        _add(container, Container([_expanded(image, values)] if isinstance(image, str) else [], [], environment))
    return container


def _add(container: Container, more: Container) -> None:
    container.images.extend(more.images)
    container.commands.extend(more.commands)
    container.environment.update(more.environment)


def astro_variables(file: Path) -> dict[str, str]:
    """The Variables in an airflow_settings.yaml, which the Astro CLI loads."""
    settings = (_yaml_mapping(text_or_empty(file)) or {}).get("airflow")
    listed = settings.get("variables") if isinstance(settings, dict) else None
    entries = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    pairs = ((each.get("variable_name"), each.get("variable_value")) for each in entries)
    return {
        name: _text(value) for name, value in pairs if isinstance(name, str) and isinstance(value, str | int | float)
    }


@lru_cache(maxsize=8)
def _yaml_mapping(text: str) -> dict[Any, Any] | None:
    """None where it is not YAML."""
    # The C loader overflows the stack on text nested many thousands deep.
    if text.count("[") + text.count("{") + text.count("- - ") >= 2000:
        return None

    import yaml  # It is slow to import, and many projects have no compose file.

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        """Passes over compose's own tags, such as !reset."""

    Loader.add_multi_constructor("!", lambda *_: None)
    try:
        document = yaml.load(text, Loader)
    except (yaml.YAMLError, RecursionError, ValueError):
        return None
    return document if isinstance(document, dict) else {}


def _services(text: str) -> list[dict[str, Any]] | None:
    """Airflow's services in a compose file, or None if it is not YAML.

    The scheduler is last, so that its settings override the others'.
    """
    if (document := _yaml_mapping(text)) is None:
        return None
    services = document.get("services")
    named = services.items() if isinstance(services, dict) else ()
    own = [(str(name), each) for name, each in named if isinstance(each, dict)]
    own = [pair for pair in own if _runs_airflow(*pair)] or own
    return [each for _, each in sorted(own, key=lambda pair: bool(_READS_DAGS.search(pair[0])))]


def _runs_airflow(name: str, service: dict[str, Any]) -> bool:
    """Whether a service runs Airflow. Others, such as a database, have unrelated variables such as TZ."""
    image, names = service.get("image"), (variable for variable, _ in _pairs(service.get("environment")))
    is_named = isinstance(image, str) and "airflow" in image
    return is_named or bool(_READS_DAGS.search(name)) or "build" in service or any("AIRFLOW" in each for each in names)


def _mapping(given: object, values: Mapping[str, str]) -> dict[str, str]:
    texts = {name: _text(value) for name, value in _pairs(given) if isinstance(value, str | int | float)}
    return {name: masked(name, _expanded(text, values)) for name, text in texts.items()}


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _pairs(given: object) -> Iterator[tuple[str, object]]:
    if isinstance(given, dict):
        yield from ((str(name), value) for name, value in given.items())
    elif isinstance(given, list):
        yield from (each.partition("=")[::2] for each in given if isinstance(each, str) and "=" in each)
