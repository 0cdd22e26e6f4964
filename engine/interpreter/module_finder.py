"""Finds and parses the project's modules, and holds the caches that all files of a project share."""

import ast
import itertools
import os
import re
import sys
import threading
import warnings
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import ProjectBoundary, read_bytes
from dagwhen.engine.interpreter.mutables import DictValue, UndoLog
from dagwhen.engine.interpreter.objects import ModuleValue
from dagwhen.engine.limits import MAX_TOKENS_PER_FILE
from dagwhen.engine.text import printable

_LEVELS_ABOVE = 3
_INSTALLED = ("site-packages", "dist-packages")
_MAX_CACHED_TREES = 256
_TOKEN = rb"""\#[^\n]*|"[^"\n{]{0,999}"|'[^'\n{]{0,999}'|\w+|\S|(?<=\S)\r?\n"""
# By minor version of Python 3: what a line that fails to parse may look like if it needs that version.
_NEWER_SYNTAX = {
    12: r"""\b[rR]?[fF][rR]?["']|^\s*type +\w+ *[=\[]|\b(def|class) +\w+ *\[""",
    13: r"^\s*(type|(async )?def|class) +\w+ *\[.*=",
    14: r"""\br?tr?["']|^\s*except\*? +[\w.]+ *,""",
}


class NotPython(InputError):
    """A file cannot be parsed, or is too large to parse."""

    def __init__(self, message: str, line: int | None = None, *, is_certain: bool = False) -> None:
        super().__init__(message)
        self.line = line
        self.is_certain = is_certain  # The deployment's Python would not parse it either.


def parse(content: bytes, name: str) -> ast.Module:
    tokens = re.finditer(_TOKEN, content) if len(content) > MAX_TOKENS_PER_FILE else ()
    if next(itertools.islice(tokens, MAX_TOKENS_PER_FILE, None), None):
        raise NotPython(f"{name} is over the limit of {MAX_TOKENS_PER_FILE:,} tokens in a Python file.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(content)
    except SyntaxError as error:
        python, line = f"Python {sys.version_info.major}.{sys.version_info.minor}", error.lineno or 1
        cause = printable(error.msg) + ("" if error.msg.endswith(("?", ".")) else ".")
        newer = [each for each, syntax in _NEWER_SYNTAX.items() if re.search(syntax, error.text or "")]
        if needed := next((each for each in newer if sys.version_info < (3, each)), None):
            cause += f" If it is written for Python 3.{needed} or later, run dagwhen on that."
        raise NotPython(f"{name}:{line} is not valid {python}: {cause}", line, is_certain=not needed) from None
    except (MemoryError, RecursionError):
        raise NotPython(f"{name} is nested too deeply to be read.") from None
    except ValueError as error:
        raise NotPython(f"{name} is not Python source: {printable(str(error))}.") from None


class ModuleFinder:
    def __init__(
        self, root: Path, libraries: Iterable[str], overlay: Mapping[Path, bytes], boundary: ProjectBoundary
    ) -> None:
        """`root` is the folder that was opened, or the opened file's folder.

        An import of one of `libraries` means the library, even if the project has a folder of that name. `overlay` maps
        absolute paths to contents that are read instead of the files on disk.
        """
        self._root = Path(os.path.abspath(root))  # resolve() could follow a symlink out of the tree.
        self.libraries = frozenset({"pendulum", "dateutil", "pytz", "yaml", *libraries, *sys.stdlib_module_names})
        self._overlay = {str(path): content for path, content in overlay.items()}
        self.boundary = boundary
        self._archives: set[Path] = set()
        # Modules that have run, by file and import history.
        self.cache: dict[tuple[str, tuple[ModuleValue, ...]], ModuleValue] = {}
        # What the code sets in os.environ. It is shared and undone like a module.
        self.environment = DictValue(UndoLog())
        self._names_in = lru_cache(maxsize=256)(self._list)
        self.lock = threading.RLock()  # Held while the cached modules may be changed.
        self._trees: dict[str, tuple[ast.Module, bytes]] = {}  # The least recently used comes first.
        self.content = lru_cache(maxsize=4)(self._read)
        self._find = lru_cache(maxsize=4096)(self._search)
        self._bases = lru_cache(maxsize=256)(self._bases_from)

    def mount(self, archive: Path, members: Mapping[str, bytes]) -> None:
        """Treat a zip file as a folder that is on sys.path for the modules inside it."""
        self._archives.add(archive)
        self._names_in.cache_clear()
        self._overlay |= {str(archive / name): content for name, content in members.items()}

    def _read(self, file: str) -> bytes:
        return self._overlay[file] if file in self._overlay else read_bytes(file)

    def parsed(self, file: str) -> tuple[ast.Module, bytes]:
        if (found := self._trees.pop(file, None)) is None:
            content = self.content(file)
            found = parse(content, os.path.basename(file)), content
        self._trees[file] = found
        if len(self._trees) > _MAX_CACHED_TREES:
            self.forget(next(iter(self._trees)))
        return found

    def forget(self, file: str) -> None:
        """Drop the file's syntax tree. Trees are large, and the garbage collector goes through all that are kept."""
        self._trees.pop(file, None)

    def find(self, name: str, importer: str, level: int) -> Path | None:
        """The module's file. A namespace package gets the path of an `__init__.py` that does not exist."""
        if not level and name.partition(".")[0] in self.libraries:
            return None
        return self._find(name, os.path.dirname(importer), level)

    def find_in(self, name: str, folder: str) -> Path | None:
        """Like `find`, in one folder that the code has added to sys.path."""
        found = None if name.partition(".")[0] in self.libraries else self._find(name, folder, 1)
        return found if found and self.is_file(str(found)) else None

    def is_file(self, path: str) -> bool:
        return path in self._overlay or os.path.isfile(path)

    def _search(self, name: str, folder: str, level: int) -> Path | None:
        if level:
            bases = [str(each) for each in (Path(folder), *Path(folder).parents)][level - 1 : level]
        else:
            top = name.partition(".")[0]
            bases = [base for base, names in self._bases(folder) if top in names]
        paths = [os.path.join(base, *name.split(".")).rstrip("/") for base in bases]
        files = (each for path in paths for each in (f"{path}/__init__.py", f"{path}.py") if self.is_file(each))
        packages = (f"{path}/__init__.py" for path in paths if self._is_folder(path))
        return next(map(Path, itertools.chain(files, packages)), None)

    def _is_folder(self, path: str) -> bool:
        return os.path.isdir(path) or (
            bool(self._archives) and any(each.startswith(f"{path}/") for each in self._overlay)
        )

    def _bases_from(self, folder: str) -> list[tuple[str, set[str]]]:
        """The folders that an import in this folder searches, each with the names in it."""
        upward = [Path(folder), *Path(folder).parents]
        # Airflow puts the dags and plugins folders on sys.path, and teams add the repository's root.
        inside = upward[upward.index(self._root) :: -1] if self._root in upward else []
        above = [each for each in self._root.parents[:_LEVELS_ABOVE] if each.name not in _INSTALLED]
        # The dags folder goes first, so that a file means the same whichever folder was opened.
        dags = [each for each in upward if each.name == "dags"][:1]
        plugins = [each / "plugins" for each in (*(each.parent for each in dags), self._root, *above[:1])]
        archives = [each for each in upward if each in self._archives]
        others = [each.with_name(name) for name in ("config", "src", "include") for each in plugins]
        bases = dict.fromkeys(map(str, [*archives, *dags, *plugins[: len(dags)], *inside, *above, *plugins, *others]))
        return [(base, self._names_in(base)) for base in bases]

    def _list(self, folder: str) -> set[str]:
        try:
            # From outside the project, only the way into it can be seen. A repository may itself be a package.
            is_inside = self.boundary.contains(folder)
            names = os.listdir(folder) if is_inside else [os.path.relpath(self._root, folder).partition(os.sep)[0]]
        except OSError:
            names = []
        names += [each[len(folder) + 1 :].partition("/")[0] for each in self._overlay if each.startswith(f"{folder}/")]
        return {name.removesuffix(".py") for name in names}
