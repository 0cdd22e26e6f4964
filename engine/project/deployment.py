"""The defaults that an airflow.cfg or AIRFLOW__ variables give to the DAGs in a folder."""

import configparser
import os
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.parsing.zones import parse_zone
from dagwhen.engine.readers.dags.deployment import Deployment
from dagwhen.engine.text import printable

_OPTIONS = {
    "reading": ("scheduler", "create_cron_data_intervals"),
    "catchup": ("scheduler", "catchup_by_default"),
    "tz": ("core", "default_timezone"),
}
_BOOLEANS = dict.fromkeys(("t", "true", "1"), True) | dict.fromkeys(("f", "false", "0"), False)


class Deployments:
    def __init__(self) -> None:
        self._found: dict[Path, Deployment] = {}

    def around(self, folder: Path) -> Deployment:
        if folder not in self._found:
            absolute = Path(os.path.abspath(folder))
            files = (each / "airflow.cfg" for each in (absolute, *absolute.parents))
            self._found[folder] = _read(next(filter(os.path.isfile, files), None))
        return self._found[folder]


def _read(file: Path | None) -> Deployment:
    defaults: dict[str, str] = {}
    assumptions: dict[str, str] = {}
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(decode(read_bytes(file)).replace("\r", "\n") if file else "")
    except (configparser.Error, InputError):
        assumptions.update(dict.fromkeys(_OPTIONS, f"Left {file} out, as it cannot be read."))
        parser.clear()
    for key, (section, option) in _OPTIONS.items():
        variable = f"AIRFLOW__{section}__{option}".upper()
        origin = variable if variable in os.environ else file
        if text := printable(os.environ.get(variable, parser.get(section, option, fallback=""))).strip():
            if (value := _value(key, text)) is None:
                assumptions[key] = f"Left out {option} = {text} from {origin}, as it has no meaning here."
            else:
                defaults[key] = value
                assumptions[key] = f"Took {option} = {text} from {origin}."
    return Deployment(None, defaults, assumptions)


def _value(key: str, text: str) -> str | None:
    if key == "tz":
        try:
            return parse_zone(text).name
        except InputError:
            return None
    if (on := _BOOLEANS.get(text.lower())) is None:
        return None
    return str(on).lower() if key == "catchup" else "interval" if on else "trigger"
