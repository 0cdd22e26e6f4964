"""Finds the arguments of `DAG` that are put in default_args, where only operators look."""

import datetime as dt
import re

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, merged_entries
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.facts.plain_values import ValueConverter
from dagwhen.engine.settings.dag_facts import Arguments, Unresolvable
from dagwhen.engine.text import printable

# With what applies where the DAG is not given one. The schedule and catchup are compared as settings, in dag_spec.py.
_DEFAULTS: dict[str, object] = {
    **dict.fromkeys(("max_active_runs", "max_active_tasks", "concurrency"), 16),
    **dict.fromkeys(("fail_fast", "fail_stop", "disable_bundle_versioning"), False),
    **dict.fromkeys(("is_paused_upon_creation", "auto_register"), True),
    **dict.fromkeys(("dagrun_timeout", "deadline", "sla_miss_callback", "allowed_run_types", "access_control")),
    **dict.fromkeys(("template_searchpath", "template_undefined", "jinja_environment_kwargs", "timetable")),
    **dict.fromkeys(("user_defined_macros", "user_defined_filters", "owner_links", "dag_display_name")),
    **dict.fromkeys(("description", "tags", "default_view", "orientation")),
    "render_template_as_native_obj": False,
    "max_consecutive_failed_dag_runs": 0,
}
# Some operators of providers have an argument with one of these names. The standard ones do not.
_ALSO_OF_OPERATORS = {"description", "tags", "deadline", "access_control", "template_searchpath"}
_STANDARD_OPERATOR = re.compile(r"airflow\.(?!contrib\.|providers\.(?!standard\.))")


def ignored_dag_arguments(dag: RecordedDag, given: Arguments, deployment: Deployment) -> dict[str, str]:
    """Each with its value as code. Those that may equal the value in effect are left out."""
    entries = {name: each for name, each in merged_entries(dag.initial_default_args).items() if name in _DEFAULTS}
    if not entries:
        return {}
    defaults = _DEFAULTS | {"max_active_runs": int(deployment.defaults.get("max_active_runs", 16))}
    taken = set(dag.defaults_in_use)
    if dag.may_have_more_tasks or not all(_STANDARD_OPERATOR.match(task.operator) for task in dag.tasks):
        taken |= _ALSO_OF_OPERATORS
    if not deployment.release or deployment.release.rules >= (3, 2, 0):
        taken.add("render_template_as_native_obj")  # Operators have it too.
    ignored = {}
    for name, wanted in ValueConverter().arguments(entries, is_complete=True).values.items():
        other_name = {"concurrency": "max_active_tasks", "max_active_tasks": "concurrency"}.get(name, name)
        in_effect = given.values.get(name, given.get(other_name, defaults[name]))
        is_unknown = in_effect is Unresolvable.VALUE or (wanted is Unresolvable.VALUE and not entries[name].known)
        if not is_unknown and name not in taken and wanted is not None and (wanted or None) != (in_effect or None):
            ignored[name] = _code(wanted)
    return ignored


def _code(value: object) -> str:
    if isinstance(value, dt.timedelta):
        return repr(value).removeprefix("datetime.")
    return printable(repr(value)) if isinstance(value, int | str) and len(str(value)) < 40 else "..."
