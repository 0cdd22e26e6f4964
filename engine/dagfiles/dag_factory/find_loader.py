"""A YAML file that is named on its own. It means what the Python file that loads it makes of it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from dagwhen.engine.dagfiles.airflowignore import dags_folder, walk
from dagwhen.engine.dagfiles.deployment import homes
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.limits import MAX_FOLDER_FILES

YAML_SUFFIXES = (".yaml", ".yml")
_NAMES_AN_OPERATOR = re.compile(r"""\b(operator|decorator)["']?\s*:\s*["']?\w+\.\w""")


def possible_loaders(near: Path) -> list[Path]:
    """Those in the project's dags folder, or else in this folder or just above it."""
    folder = Path(os.path.abspath(near))
    top = dags_folder(folder) or next(filter(os.path.isdir, (each / "dags" for each in homes(folder))), None)
    if top:
        files = [here / name for here, _, names in walk(top, regexp=False) for name in names if name.endswith(".py")]
    else:
        files = [each for home in homes(folder)[:2] for each in sorted(home.glob("*.py"))]
    loaders = filter(_mentions_the_package, files[:MAX_FOLDER_FILES])
    return [each if near.is_absolute() else Path(os.path.relpath(each)) for each in loaders]


def _mentions_the_package(file: Path) -> bool:
    with suppress(InputError):
        return b"dagfactory" in read_bytes(file)
    return False


def stand_in(file: Path) -> tuple[Path, bytes]:
    """A loader for a file that has none. It does nothing for other YAML, such as a workflow's or a chart's."""
    whole = Path(os.path.abspath(file))
    call = f"load_yaml_dags(globals(), {str(whole.parent)!a}, suffix=[{whole.name!a}])"
    call = call if _NAMES_AN_OPERATOR.search(decode(read_bytes(file))) else ""
    return file.with_name(f"{whole.name}.py"), f"from dagfactory import load_yaml_dags\n{call}".encode()
