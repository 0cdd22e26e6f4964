"""The folders in which a project keeps its configuration, pins and deployment settings."""

import os
from contextlib import suppress
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, may_read, read_bytes
from dagwhen.engine.text import printable

_SIDE_FOLDERS = (".github", "docker", "requirements")
_NEVER_BUILD_FILES = (".py", ".sql")  # A folder of DAGs may have thousands.


def folders_up_to_root(folder: Path) -> list[Path]:
    """This folder and its parents, as far as the repository's root.

    Outside a repository, it stops below the home folder.
    """
    folder = Path(os.path.abspath(folder))
    chain = [folder, *folder.parents]
    if (root := next((at for at, each in enumerate(chain) if os.path.exists(each / ".git")), None)) is not None:
        return chain[: root + 1]
    home = Path(os.path.expanduser("~"))
    return [folder, *(each for each in folder.parents if not home.is_relative_to(each))]


def build_files_in(folder: Path) -> list[Path]:
    """The files in the folder itself, and then those in its subfolders for build files, such as `docker`."""
    sides = [folder / name for name in _SIDE_FOLDERS]
    nested = sorted(Path(entry) for entry in _entries(folder / "docker") if os.path.isdir(entry))
    return [file for each in (folder, *sides, *nested) for file in _files_in(each)]


def _files_in(folder: Path) -> list[Path]:
    names = (entry.name for entry in _entries(folder) if not entry.is_dir(follow_symlinks=False))
    return [folder / name for name in sorted(names) if not name.endswith(_NEVER_BUILD_FILES)]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries) if may_read(folder) else []
    return []


def text_or_empty(file: Path) -> str:
    """The file's text, or an empty string if it cannot be read.

    A broken build file must not stop the DAGs being read.
    """
    with suppress(InputError):
        return decode(read_bytes(file)).replace("\r\n", "\n").replace("\r", "\n")
    return ""


def display_path(path: Path) -> str:
    """The path for a message: relative to the working folder, unless that is far away."""
    with suppress(ValueError, OSError):
        relative = os.path.relpath(path)
        if not relative.startswith(os.path.join("..", "..", "..")):
            return printable(relative)
    return printable(str(path))


def path_in_repository(path: Path) -> str:
    """The path relative to its repository's root, as code hosts expect, or else to the working folder."""
    path = Path(os.path.abspath(path))
    root = next((each for each in path.parents if os.path.exists(each / ".git")), Path.cwd())
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
