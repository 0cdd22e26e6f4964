"""Reads users' files within the size limit, and writes files atomically."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_FILE_BYTES

# What editors and spreadsheets save, other than UTF-8.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp1253"]
_ENCODINGS += ["cp932", "gb18030", "euc_kr", "cp950"]
_READ: ContextVar[set[Path] | None] = ContextVar("read", default=None)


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

    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS)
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
