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
            pattern = rule.removeprefix("!").removeprefix("**/")
            if not path.is_relative_to(folder) or (pattern.endswith("/") and not is_folder):
                continue
            anchored = "/" in pattern.rstrip("/")
            name = path.relative_to(folder).as_posix() if anchored else path.name
            if fnmatchcase(name, pattern.strip("/")) or (rule.startswith("**/") and fnmatchcase(name, f"*/{pattern}")):
                hidden = not rule.startswith("!")
        return hidden
