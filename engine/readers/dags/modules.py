"""Finding and parsing the modules that a DAG file imports from its own folder tree."""

import ast
import os
import sys
import warnings
from functools import lru_cache
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes
from dagwhen.engine.text import printable

# A folder of one of these names is the team's own, but an import of it means the library.
_LIBRARIES = {"airflow", "pendulum", "dateutil", "pytz", "dagwhen", *sys.stdlib_module_names}
_LEVELS_ABOVE = 3
_INSTALLED = ("site-packages", "dist-packages")


def parse(content: bytes, file: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(content)
    except SyntaxError as error:
        python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        cause = printable(error.msg) + ("" if error.msg.endswith(("?", ".")) else ".")
        raise InputError(f"{file.name}:{error.lineno or 1} is not valid {python}: {cause}") from None
    except (MemoryError, RecursionError):
        raise InputError(f"{file.name} is nested too deeply to be read.") from None
    except ValueError as error:
        raise InputError(f"{file.name} is not Python source: {printable(str(error))}.") from None


class Modules:
    def __init__(self, root: Path) -> None:
        """`root` is the folder that was opened, or the one that holds the file."""
        self._root = Path(os.path.abspath(root))  # resolve() would leave the tree through a link.
        self.body = lru_cache(maxsize=256)(self._body)
        self._find = lru_cache(maxsize=4096)(self._search)

    def find(self, name: str, importer: str, level: int) -> Path | None:
        """The module's file. A package with no __init__.py is given one that does not exist."""
        if not level and name.partition(".")[0] in _LIBRARIES:
            return None
        return self._find(name, os.path.dirname(importer), level)

    def _search(self, name: str, folder: str, level: int) -> Path | None:
        upward = [Path(folder), *Path(folder).parents]
        if level:
            bases = upward[level - 1 : level]
        else:
            # Airflow puts the dags and plugins folders on the path, and teams add the repository's top.
            inside = [each for each in reversed(upward) if each.is_relative_to(self._root)]
            above = [each for each in self._root.parents[:_LEVELS_ABOVE] if each.name not in _INSTALLED]
            # The dags folder goes first, so that a file means the same whichever folder was opened.
            dags = [each for each in upward if each.name == "dags"][:1]
            beside = [each.parent / "plugins" for each in dags]
            bases = [*dags, *beside, *inside, *above, *(each / "plugins" for each in (self._root, *above[:1]))]
        paths = [base.joinpath(*name.split(".")) for base in bases]
        files = [each for path in paths for each in (path / "__init__.py", Path(f"{path}.py")) if os.path.isfile(each)]
        packages = [path / "__init__.py" for path in paths if os.path.isdir(path)]
        return next(iter(files + packages), None)

    @staticmethod
    def _body(file: Path) -> list[ast.stmt]:
        try:
            return parse(read_bytes(file), file).body
        except InputError:
            return []  # Its names are then reported as not found, where they matter.
