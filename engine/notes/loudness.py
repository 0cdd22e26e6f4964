"""How loud a note about a DAG file is. A warning or an error is something that the DAG's owner would fix."""

from dataclasses import replace

from dagwhen.engine.notes.codes import Code, Note, Severity
from dagwhen.engine.settings.dag_facts import DagFacts


def as_loud_as_due(note: Note, dag: DagFacts | None) -> Note:
    if dag is None:
        return note
    if note.code is Code.CATCHUP_FLOOD:
        return replace(note, level=Severity.INFO)  # The DAG may have been running for years.
    if note.code is Code.DS_NOT_LOCAL_DATE:
        if (name := next(filter(_is_a_day, dag.uses), None)) is None:
            return replace(note, level=Severity.INFO)
        return replace(note, message=f"{note.message} This DAG reads {name}, at {dag.uses[name]}.")
    return note


def _is_a_day(name: str) -> bool:
    return name.removesuffix("_nodash").rpartition("_")[2] == "ds"
