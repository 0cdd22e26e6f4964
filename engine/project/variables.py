"""Airflow Variables, as the configuration, an export and the shell give them."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes

_PREFIX = "AIRFLOW_VAR_"


class Variables(Mapping[str, str]):
    """As in Airflow, AIRFLOW_VAR_NAME wins, and answers for the name in any letter case."""

    def __init__(self, configured: Mapping[str, object], export: Path | None) -> None:
        given = {**configured, **(_exported(export) if export else {})}
        self._stored = {name: _stored(value) for name, value in given.items()}
        self._shell = {
            name.removeprefix(_PREFIX): text for name, text in os.environ.items() if name.startswith(_PREFIX)
        }

    def __getitem__(self, name: str) -> str:
        return self._shell[name.upper()] if name.upper() in self._shell else self._stored[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._stored, **self._shell})

    def __len__(self) -> int:
        return len({**self._stored, **self._shell})


def _stored(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, default=str)


def _exported(file: Path) -> dict[str, object]:
    try:
        export = json.loads(decode(read_bytes(file)))
    except InputError as error:
        raise InputError(str(error), "variables") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}.", "variables") from None
    if not isinstance(export, dict):
        raise InputError(f"{file} is not one JSON object, as `airflow variables export` writes.", "variables")
    # A Variable that has a description is exported with it.
    return {
        name: value["value"] if isinstance(value, dict) and value.keys() == {"value", "description"} else value
        for name, value in export.items()
    }
