""".airflowignore files, in the glob syntax that is Airflow 3's default."""

from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes


class IgnoreRules:
    def __init__(self) -> None:
        self._rules: list[tuple[Path, str]] = []

    def enter(self, folder: Path) -> None:
        with suppress(InputError):
            lines = decode(read_bytes(folder / ".airflowignore")).splitlines()
            self._rules += [(folder, rule) for line in lines if (rule := line.partition("#")[0].strip())]

    def hide(self, path: Path, *, is_folder: bool = False) -> bool:
        hidden = False
        for folder, rule in self._rules:
            pattern = rule.removeprefix("!")
            if not path.is_relative_to(folder) or (pattern.endswith("/") and not is_folder):
                continue
            anchored = "/" in pattern.rstrip("/")
            if _matches(path.relative_to(folder).parts if anchored else (path.name,), pattern.strip("/").split("/")):
                hidden = not rule.startswith("!")
        return hidden


def _matches(names: tuple[str, ...], globs: list[str]) -> bool:
    """A `*` stays within one name, and `**` stands for any number of them."""
    matched = {0}
    for glob in globs:
        if glob == "**":
            matched = set(range(min(matched, default=len(names) + 1), len(names) + 1))
        else:
            matched = {at + 1 for at in matched if at < len(names) and fnmatchcase(names[at], glob)}
    return len(names) in matched
