"""The Python files in a zip file of DAGs."""

import io
import lzma
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes
from dagwhen.engine.limits import BYTES_A_FILE, FILES_A_FOLDER

_MOST_BYTES = 4 * BYTES_A_FILE


def python_files(archive: Path) -> dict[str, bytes]:
    """By their names in it. Nothing is unpacked to the disk."""
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(archive))) as opened:
            members = [
                each for each in opened.infolist() if each.filename.endswith(".py") and _stays_inside(each.filename)
            ]
            if len(members) > FILES_A_FOLDER or sum(each.file_size for each in members) > _MOST_BYTES:
                raise InputError(f"{archive} is over the limit of {_MOST_BYTES // 10**6} MB of Python a zip file.")
            return {each.filename: opened.open(each).read(each.file_size) for each in members}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{archive} cannot be read as a zip file: {str(error).rstrip('.') or 'it is cut short'}."
        ) from None


def _stays_inside(name: str) -> bool:
    return not name.startswith("/") and ".." not in PurePosixPath(name).parts
