""".airflowignore files: globs in Airflow 3, and regular expressions in Airflow 2."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from dagwhen.engine.project.surroundings import text_of

Matcher = Callable[[str], bool | None]
"""Says whether a relative path is hidden, or None where no rule speaks of it. A folder's path ends in a slash."""


def glob_matcher(lines: Iterable[str]) -> Matcher:
    """As .gitignore has them. A rule that makes no sense is passed over, as Airflow does."""
    from pathspec import GitIgnoreSpec

    specs = []
    for line in lines:
        with suppress(ValueError, re.error):
            specs.append(GitIgnoreSpec.from_lines([line]))

    def hides(path: str) -> bool | None:
        return next((said for spec in reversed(specs) if (said := spec.check_file(path).include) is not None), None)

    return hides


def _regexp_matcher(lines: Iterable[str]) -> Matcher:
    patterns = []
    for line in lines:
        with suppress(re.error, OverflowError, RecursionError):
            patterns.append(re.compile(line))
    return lambda path: any(pattern.search(path.rstrip("/")) for pattern in patterns) or None


class IgnoreRules:
    def __init__(self, root: Path, *, regexp: bool) -> None:
        self._root = root
        self._regexp = regexp
        self._rules: list[tuple[Path, Matcher]] = []

    def enter(self, folder: Path) -> None:
        lines = [
            rule for line in text_of(folder / ".airflowignore").splitlines() if (rule := line.partition("#")[0].strip())
        ]
        self._rules.append((folder, _regexp_matcher(lines) if self._regexp else glob_matcher(lines)))

    def hide(self, path: Path, *, is_folder: bool = False) -> bool:
        for folder, hides in reversed(self._rules):
            if path.is_relative_to(folder):
                relative = path.relative_to(self._base(folder)).as_posix() + "/" * is_folder
                if (hidden := hides(relative)) is not None:
                    return hidden
        return False

    def _base(self, folder: Path) -> Path:
        """A glob starts at its own file's folder, and an expression is matched from the top of the DAGs' folder."""
        if not self._regexp:
            return folder
        inside = [each for each in (folder, *folder.parents) if each.is_relative_to(self._root)]
        return next((each for each in reversed(inside) if each.name == "dags"), self._root)
