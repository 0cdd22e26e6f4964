"""Finds the Python file that loads a YAML file, for when the YAML file is opened on its own."""

import os
import re
from contextlib import suppress
from pathlib import Path

from dagwhen.engine.dagfiles.airflowignore import dags_folder, walk
from dagwhen.engine.dagfiles.deployment import project_folders
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.limits import MAX_FOLDER_FILES

YAML_SUFFIXES = (".yaml", ".yml")
_NAMES_AN_OPERATOR = re.compile(r"""\b(operator|decorator)["']?\s*:\s*["']?\w+\.\w""")


def possible_loaders(near: Path) -> list[Path]:
    """The Python files that mention dag-factory or gusty: in the dags folder, or else in or just above this one."""
    folder = Path(os.path.abspath(near))
    top = dags_folder(folder) or next(filter(os.path.isdir, (each / "dags" for each in project_folders(folder))), None)
    if top:
        files = [here / name for here, _, names in walk(top, regexp=False) for name in names if name.endswith(".py")]
    else:
        files = [each for home in project_folders(folder)[:2] for each in sorted(home.glob("*.py"))]
    loaders = filter(_mentions_a_loader, files[:MAX_FOLDER_FILES])
    return [each if near.is_absolute() else Path(os.path.relpath(each)) for each in loaders]


def _mentions_a_loader(file: Path) -> bool:
    with suppress(InputError):
        return b"dagfactory" in (text := read_bytes(file)) or b"gusty" in text
    return False


def synthetic_loader(file: Path) -> tuple[Path, bytes]:
    """Loader code for a YAML file that no Python file loads. It does nothing for other YAML, such as a Helm chart."""
    whole = Path(os.path.abspath(file))
    call = f"load_yaml_dags(globals(), {str(whole.parent)!a}, suffix=[{whole.name!a}])"
    call = call if _NAMES_AN_OPERATOR.search(decode(read_bytes(file))) else ""
    return file.with_name(f"{whole.name}.py"), f"from dagfactory import load_yaml_dags\n{call}".encode()
