"""Reads users' files within the size limit and the project's boundary, and writes files atomically."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_FILE_BYTES

# What editors and spreadsheets save, other than UTF-8.
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "euc_kr", "cp950"]
_READ: ContextVar[set[Path] | None] = ContextVar("read", default=None)
_BOUNDARY: ContextVar["ProjectBoundary | None"] = ContextVar("boundary", default=None)
_ENV_FILE = re.compile(r"\.env(rc|[._-].*)?|.+\.env|airflow_settings\.ya?ml")


@dataclass(frozen=True)
class ProjectBoundary:
    """What a project's own files may make dagwhen read. The project may come from an untrusted pull request."""

    roots: tuple[str, ...]  # Files and folders, with links resolved.
    hidden: tuple[str, ...] = ()  # Files inside it that may hold secrets.
    has_env_files: bool = False  # They hold secrets, so they are read only for the deployment's settings.
    _real_folders: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def around(cls, source: Path, config_folder: Path | None = None) -> Self:
        """The git root. Outside git, the configuration's folder, the parent of `dags`, or the source's own folder."""
        source = Path(os.path.abspath(source))
        chain = [source, *source.parents] if source.is_dir() else list(source.parents)
        git_root = next((each for each in chain if os.path.exists(each / ".git")), None)
        above_dags = next((each.parent for each in reversed(chain) if each.name == "dags"), None)
        root = os.path.realpath(git_root or config_folder or above_dags or chain[0])
        # The user chose the source, so it may be a symbolic link, unless that would expose the project's parents.
        real = os.path.realpath(source)
        return cls((root,) if _is_under(root, real) or _is_under(real, root) else (root, real))

    def contains(self, path: Path | str) -> bool:
        try:
            real = self._real_path(os.fspath(path))
        except (ValueError, OSError):
            return False
        if real in self.hidden or (not self.has_env_files and _is_env_file(real)):
            return False
        # .git/config holds the token of a CI job.
        return any(_is_under(real, root) and ".git" not in real[len(root) :].split(os.sep) for root in self.roots)

    def _real_path(self, path: str) -> str:
        """Each folder is resolved once, since it may hold thousands of files."""
        folder, name = os.path.split(path)
        if not os.path.isabs(folder) or name in ("", os.curdir, os.pardir) or os.path.islink(path):
            return os.path.realpath(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Inside the `with` block, this thread's `read_bytes` and `may_read` keep to the boundary."""
        token = _BOUNDARY.set(self)
        try:
            yield
        finally:
            _BOUNDARY.reset(token)


def _is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _is_env_file(path: str) -> bool:
    return bool(_ENV_FILE.fullmatch(os.path.basename(path))) and not path.endswith(".py")


def may_read(path: Path | str) -> bool:
    """False for what lies outside the boundary that is being enforced."""
    return (boundary := _BOUNDARY.get()) is None or boundary.contains(path)


@contextmanager
def reading_settings_in(folder: Path) -> Iterator[None]:
    """For a folder in which dagwhen itself looks for pins and settings. Outside git, it may be above the project."""
    own, outer = ProjectBoundary.around(folder), _BOUNDARY.get()
    with replace(own, roots=own.roots + (outer.roots if outer else ()), has_env_files=True).enforced():
        yield


def outside_the_project(path: Path | str) -> InputError:
    return InputError(f"{path} is not read, since it leads outside the project or to a file of secrets.")


def user_path(text: str, folder: Path | None = None) -> Path:
    """Turn a typed path into a Path, expanding `~`. A relative path is taken from `folder`."""
    path = Path(os.path.expanduser(text))  # Path.expanduser raises on an unknown user.
    return folder / path if folder else path


def exists(path: Path) -> bool:
    """Like Path.exists, but false instead of an error for text that cannot be a path, such as a very long cron."""
    return os.path.exists(path)


@contextmanager
def recording_reads(into: set[Path]) -> Iterator[None]:
    """Add to `into` each file that this thread reads inside the `with` block."""
    token = _READ.set(into)
    try:
        yield
    finally:
        _READ.reset(token)


def read_bytes(path: Path | str) -> bytes:
    """Read a regular file of at most MAX_FILE_BYTES, or raise InputError."""
    if not may_read(path):
        raise outside_the_project(path)
    if (read := _READ.get()) is not None:
        read.add(Path(path))
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise InputError(f"{path} is not a regular file.")
        with open(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB a file.")
    return content


def decode(content: bytes) -> str:
    """Decode a user's text file. charset-normalizer detects the encoding of one that is not UTF-8."""
    if b"\0" not in content:
        with suppress(UnicodeDecodeError):
            return content.decode("utf-8-sig")
    import charset_normalizer  # It is slow to import, and few files need it.

    matches = charset_normalizer.from_bytes(content, cp_isolation=_WIDE_ENCODINGS if b"\0" in content else _CODE_PAGES)
    # A short file is plausible in several encodings, and Windows-1252 is then by far the likeliest.
    match = min(matches, key=lambda each: "cp1252" not in each.could_be_from_charset, default=None)
    return str(match) if match else content.decode(errors="replace")


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file completely or not at all, keeping its permissions and any symlink to it."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
