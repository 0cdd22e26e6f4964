"""Projects that dag-factory 1.x loads."""

LOADER = """
from pathlib import Path
from dagfactory import load_yaml_dags  # airflow
HERE = Path(__file__).resolve().parent
load_yaml_dags(globals(), {})
"""
FOLDER = "dags_folder=str(HERE), defaults_config_path=str(HERE)"
TASKS = "tasks: {t: {operator: airflow.providers.standard.operators.empty.EmptyOperator}}"
START = "default_args: {start_date: 2026-03-05}"


def project(text, call=FOLDER, **others):
    return {"dags/load.py": LOADER.format(call), "dags/team/jobs.yml": text, **others}


def one(*lines, **others):
    return project("\n  ".join(("d:", *lines, TASKS)), **others)


def typed(path, *arguments):
    return f"{{__type__: {path}, {', '.join(arguments)}}}"


TRIGGER = typed("airflow.timetables.trigger.CronTriggerTimetable", "__args__: [0 1 * * 3]", "timezone: Asia/Tokyo")
PROJECTS = {
    "cron": one("schedule: 30 4 * * 1-5", START),
    "preset": one("schedule: '@weekly'", "catchup: yes", START),
    "once": one("schedule: '@once'", START),
    "none": one("schedule: None", START),
    "null": one("schedule:", START),
    "no schedule": one(START),
    "timedelta": one(f"schedule: {typed('datetime.timedelta', 'hours: 6')}", "catchup: true", START),
    "relativedelta": one(
        f"schedule: {typed('dateutil.relativedelta.relativedelta', 'months: 1')}", "catchup: on", START
    ),
    "timetable": one(f"schedule: {TRIGGER}", START),
    "joined": one("schedule: {__join__: [15, ' 3 * * *']}", START),
    "addresses": one("schedule: ['s3://a/b', 's3://a/c']", START),
    "zone": one("schedule: 0 2 * * *", "default_args: {start_date: '2026-03-05', timezone: America/New_York}"),
    "own start": one("schedule: 0 2 * * *", "catchup: true", "start_date: 2026-03-01 10:00:00", "timezone: Asia/Tokyo"),
    "zone beside another date": one("schedule: 0 2 * * *", "timezone: Asia/Tokyo", START),
    "offset is dropped": one("schedule: 0 2 * * *", "catchup: true", "start_date: '2026-03-01T01:00:00+09:00'"),
    "typed date": one("schedule: '@daily'", f"start_date: {typed('datetime.datetime', '__args__: [2026, 3, 1]')}"),
    "end": one("schedule: '@daily'", "catchup: true", "default_args: {start_date: 2026-03-05, end_date: 2026-03-09}"),
    "both starts": one("schedule: '@daily'", "catchup: true", "start_date: 2026-03-01", START),
    "task's dates": project(
        "d:\n  schedule: '@daily'\n  catchup: true\n  start_date: 2026-03-05\n  tasks:\n    - task_id: t\n"
        "      operator: airflow.providers.standard.operators.empty.EmptyOperator\n      end_date: 2026-03-08 00:00:00"
    ),
    "default block": project(
        f"default:\n  schedule: '@hourly'\n  catchup: true\n  {TASKS}\n  default_args: {{start_date: 2026-03-05}}\n"
        "a: {default_args: {timezone: Europe/Oslo}}\nb: {schedule: '@daily', catchup: false}"
    ),
    "aliases": project(f"a: &a\n  schedule: '@daily'\n  {START}\n  {TASKS}\nb:\n  <<: *a\n  schedule: 5 5 * * *"),
    "defaults up the tree": project(
        f"default: {{schedule: '@hourly', default_args: {{timezone: Asia/Tokyo}}}}\nd: {{{TASKS}}}",
        "config_filepath=str(HERE / 'team' / 'jobs.yml'), defaults_config_path=str(HERE)",
        **{
            "dags/defaults.yml": "schedule: '@weekly'\ncatchup: true\ndefault_args: {start_date: 2026-01-01}",
            "dags/team/defaults.yaml": "schedule: 0 7 * * *\ndefault_args: {start_date: 2026-02-01, timezone: UTC}",
        },
    ),
    "defaults as a dict": project(
        f"d: {{{TASKS}}}",
        "config_filepath=f'{HERE}/team/jobs.yml', "
        "defaults_config_dict={'schedule': '@daily', 'default_args': {'start_date': '2026-03-05'}}",
    ),
    "config as a dict": project(
        "", "config_dict={'d': {'schedule': '@daily', 'start_date': '2026-03-05', 'tasks': []}}"
    ),
    "ignored and other files": project(
        f"d: {{schedule: '@daily', {START}, {TASKS}}}",
        **{
            "dags/.airflowignore": "old",
            "dags/old/jobs.yml": f"e: {{schedule: '@daily', {START}, {TASKS}}}",
            "dags/dbt/schema.yml": "version: 2\nmodels: [{name: a}]",
        },
    ),
}
