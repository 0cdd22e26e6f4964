"""Reads users' files within the size limit, and writes files atomically."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_FILE_BYTES

_LEGACY = ["cp932", "gb18030", "euc_kr", "cp950", "cp1251", "cp1253", "cp1250", "cp1252"]  # What spreadsheets save.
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
    if (read := _READ.get()) is not None:
        read.add(Path(path))
    try:
        if not stat.S_ISREG((found := os.stat(path)).st_mode):
            raise InputError(f"{path} is not a regular file.")
        content = b""
        with open(path, "rb", buffering=0) as file:
            # Asking for the limit outright would set aside that much memory for each file.
            while len(content) <= MAX_FILE_BYTES and (more := file.read(min(found.st_size, MAX_FILE_BYTES) + 4096)):
                content += more
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB a file.")
    return content


def decode(content: bytes) -> str:
    """Text in whichever encoding an editor or a spreadsheet saved it."""
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return content.decode("utf-32", "replace")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    if content.count(0) > len(content) // 4:
        big_endian = content[::2].count(0) > content[1::2].count(0)
        return content.decode("utf-16-be" if big_endian else "utf-16-le", "replace")
    try:
        return content.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError:
        return _decode_legacy(content)


def _decode_legacy(content: bytes) -> str:
    western = content.decode("cp1252", "replace")
    # A few accents give a detector nothing to go on; another script shows as rows of high bytes.
    if not any(min(content[at : at + 3]) > 127 for at in range(len(content) - 2)):
        return western
    import charset_normalizer

    return str(charset_normalizer.from_bytes(content, cp_isolation=_LEGACY).best() or western)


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
