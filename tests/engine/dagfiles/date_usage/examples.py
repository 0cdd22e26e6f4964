"""Bodies of a DAG, each with the date values that its tasks read."""

HEAD = """\
import functools, json, os
from datetime import datetime
from pathlib import Path
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, BaseOperator, BaseSensorOperator, get_current_context, task, task_group
"""

TEAM = {
    "dags/kit/__init__.py": "",
    "dags/kit/words.py": """
        DAY = "{{ ds }}"
        CHOICES = {"start": "{{ data_interval_start }}", "end": "{{ data_interval_end }}"}
    """,
    "dags/kit/reading.py": """
        from airflow.sdk import get_current_context

        def window_start(context):
            return context["data_interval_start"]

        def stamp():
            return get_current_context()["ts"]

        def this_run():
            return get_current_context()["dag_run"]

        class Report:
            def __init__(self, context):
                self.context = context

            def day(self):
                return self.context["ds"]

            def never_called(self):
                return self.context["ts"]
    """,
    "dags/kit/making.py": """
        from airflow.providers.standard.operators.bash import BashOperator

        def query(name, partition="day", suffix="_{{ ds_nodash }}"):
            '''Reads {{ ts }}, say the docs.'''
            command = "query " + name
            if partition:
                command += suffix
            return BashOperator(task_id=name, bash_command=command)
    """,
    "dags/kit/operators.py": """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import BaseOperator

        class Export(BaseOperator):
            template_fields = ("day",)

            def __init__(self, day="{{ ds }}", note="", **kwargs):
                super().__init__(**kwargs)
                self.day, self.note = day, note

            def execute(self, context):
                self.copy(context)

            def copy(self, context):
                pass

            def never_called(self, context):
                return context["ts"]

        class WindowExport(Export):
            def copy(self, values):
                print(values["data_interval_end"])

        class StampedExport(WindowExport):
            def execute(self, context):
                super().execute(context)
                print(context["run_id"])

        class Shell(BashOperator):
            def __init__(self, table, **kwargs):
                super().__init__(bash_command=f"copy {table} {{{{ ts_nodash }}}}", **kwargs)
    """,
    "dags/scripts/load.sh": "{# {{ ts }} #}\nload {{ ds }}\n{% include 'scripts/part.sh' %}",
    "dags/scripts/part.sh": "until {{ data_interval_end }}",
    "include/far.sh": "load {{ logical_date }}",
}


def bash(command, more=""):
    return f"BashOperator(task_id='t', bash_command={command}, {more})"


def python(function, more=""):
    return f"{function}\nPythonOperator(task_id='t', python_callable=f, {more})"


def flow(function, call="f()"):
    return f"@task\n{function}\n{call}"


# Name: the body, what it reads, and the DAG's further arguments.
BODIES = {
    "template": (bash("'load {{ ds }}'"), "ds"),
    "f-string": ("n = 1\n" + bash("f'load {n} {{{{ ds }}}} {{ ts }}'"), "ds"),
    "format": (bash("'load {{{{ {} }}}}'.format('ts')"), "ts"),
    "percent": (bash("'load %s {{ ds }}' % 1"), "ds"),
    "unknown piece": (bash("f'load {os.getpid()} {{{{ ds }}}}'"), "ds"),
    "unknown piece in a tag": (bash("'{{ macros.ds_add(ds, ' + str(os.getpid()) + ') }}'"), "ds"),
    "library call": (bash("'x'", "env={'A': json.dumps({'day': '{{ ds }}', 'n': os.getpid()})}"), "ds"),
    "imported": ("from kit.words import DAY\n" + bash("'load ' + DAY"), "ds"),
    "one of a table": ("from kit import words\n" + bash("words.CHOICES['end']"), "data_interval_end"),
    "replaced": (bash("'load {{ ds }}'.replace('ds', 'ts')"), "ts"),
    "unused constant": ("UNUSED = '{{ ds }}'  # {{ ts }}\n" + bash("'load'"), ""),
    "docs": (bash("'load'", "doc_md='{{ ds }}'"), "", "doc_md='{{ ts }}', description='{{ ts }}'"),
    "params are not rendered": (bash("'load {{ params.day }}'", "params={'day': '{{ ds }}'}"), ""),
    "callbacks": (
        bash("'load'", "on_failure_callback=lambda context: context['ds']"),
        "",
        "default_args={'on_retry_callback': lambda context: context['ts']}",
    ),
    "default_args": (bash("'load'"), "ds", "default_args={'env': {'DAY': '{{ ds }}'}}"),
    "helper's default": ("from kit.making import query\nquery('a')", "ds_nodash"),
    "helper's other branch": ("from kit.making import query\nquery('a', partition=None)", ""),
    "group": ("@task_group\ndef g():\n    " + bash("'{{ ds }}'") + "\ng()", "ds"),
    "file and its include": (bash("'scripts/load.sh'"), "data_interval_end ds"),
    "file's name and a space": (bash("'scripts/load.sh '"), ""),
    "search path": (
        bash("'far.sh'"),
        "logical_date",
        "template_searchpath=[str(Path(__file__).parent.parent / 'include')]",
    ),
    "file read by the DAG": (bash("(Path(__file__).parent / 'scripts' / 'part.sh').read_text()"), "data_interval_end"),
    "file opened by the DAG": (
        "with open(os.path.join(os.path.dirname(__file__), 'scripts/part.sh')) as file:\n    text = file.read()\n"
        + bash("text"),
        "data_interval_end",
    ),
    "file that a callable is only told of": (python("def f(path): print(path)", "op_args=['scripts/load.sh']"), ""),
    "macro": (
        bash("'{{ day() }}'"),
        "ts",
        "user_defined_macros={'day': lambda: get_current_context()['ts'], 'idle': lambda: get_current_context()['ds']}",
    ),
    "arguments": (python("def f(ds, *, logical_date=None, other=1): print(ds, logical_date)"), "ds logical_date"),
    "argument that is not read": (python("def f(ds, ts, **rest): print(ts)"), "ts"),
    "argument that is given": (python("def f(ds, ts): print(ds, ts)", "op_kwargs={'ds': 1, 'ts': 2}"), ""),
    "templated argument": (python("def f(day): print(day)", "op_kwargs={'day': '{{ ds }}'}"), "ds"),
    "kwargs": (python("def f(**kw): print(kw['ds'], kw.get('ts'), kw['params'].get('run_id'))"), "ds ts"),
    "kwargs that are given": (python("def f(**kw): print(kw['ds'])", "op_kwargs={'ds': 1}"), ""),
    "another dict": (python("def f(**kw):\n    row = {'ds': 1}\n    print(row['ds'])"), ""),
    "the run": (python("def f(**kw):\n    run = kw['dag_run']\n    print(run.logical_date, run.conf)"), "logical_date"),
    "the run as an argument": (python("def f(ti): print(ti.run_id)"), "run_id"),
    "template in a callable": (python("def f(): '''{{ ts }}'''; print('{{ ds }}')"), ""),
    "format with the context": (python("def f(**kw): print('{ds} {dag_run.run_id}'.format(**kw))"), "ds run_id"),
    "rendered by a callable": (python("def f(**kw): print(kw['task'].render_template('{{ ds }}', kw))"), "ds"),
    "lambda": (python("f = lambda ts: print(ts)"), "ts"),
    "partial": (python("def g(ds, ts): print(ds, ts)\nf = functools.partial(g, 1)"), "ts"),
    "passed on": (
        python("from kit import reading\ndef f(**kw): print(reading.window_start(kw))"),
        "data_interval_start",
    ),
    "chosen from a dict": (python("STEPS = {'a': lambda c: c['ds']}\ndef f(**kw): print(STEPS[min(STEPS)](kw))"), "ds"),
    "named in a dict": (
        python("STEPS = {'a': lambda c: c['ds'], 'b': lambda c: c['ts']}\ndef f(**kw): print(STEPS.get('b')(kw))"),
        "ts",
    ),
    "passed to partial": (python("def g(c): return c['ds']\ndef f(**kw): print(functools.partial(g, kw)())"), "ds"),
    "passed on by stars": (python("def g(a, ds, **more): print(ds, more['ts'])\ndef f(**kw): g(1, **kw)"), "ds ts"),
    "passed to an inner function": (python("def f(**kw):\n    def g(c): return c['ds']\n    print(g(kw))"), "ds"),
    "imported late": (python("def f():\n    from kit.reading import stamp\n    print(stamp())"), "ts"),
    "returned": (python("from kit.reading import this_run\ndef f(): print(this_run().run_id)"), "run_id"),
    "kept in an object": (
        python("from kit.reading import Report\ndef f(**kw):\n    r = Report(kw)\n    print(r.day())"),
        "ds",
    ),
    "recursion": (python("def f(n=2, **kw): return f(n - 1, **kw) if n else kw['ds']"), "ds"),
    "keys in a loop": (python("def f(**kw): print([kw[key] for key in ('ds', 'ts')])"), "ds ts"),
    "class method": (
        python(
            "class H:\n    @classmethod\n    def f(cls, **kw): print(cls.g(kw))\n"
            "    @staticmethod\n    def g(c): return c['ds']\nf = H.f"
        ),
        "ds",
    ),
    "given a function": (
        python("def f(g, **kw): print(g(kw))", "op_kwargs={'g': lambda c, ts=1: (c['ds'], ts)}"),
        "ds",
    ),
    "wrapped": (
        python(
            "def logged(g):\n    @functools.wraps(g)\n    def inner(*a, **k): return g(*a, **k)\n    return inner\n"
            "@logged\ndef f(ds): print(ds)"
        ),
        "ds",
    ),
    "taskflow": (flow("def f(a, data_interval_start=None): print(data_interval_start)", "f(1)"), "data_interval_start"),
    "taskflow, given": (flow("def f(a, ds=None): print(ds)", "f(1, ds='{{ ts }}')"), "ts"),
    "taskflow, never called": (flow("def f(ds=None): print(ds)", bash("'load'")), ""),
    "taskflow, mapped": (flow("def f(a, b): print(a, b)", "f.partial(b='{{ ds }}').expand(a=[1])"), "ds"),
    "current context": (flow("def f():\n    c = get_current_context()\n    print(c['ds'])"), "ds"),
    "returned command": ("@task.bash\ndef f(): return 'echo {{ ds }}'\nf()", "ds"),
    "operator's default": ("from kit.operators import Export\nExport(task_id='t')", "ds"),
    "operator's other field": ("from kit.operators import Export\nExport(task_id='t', day='', note='{{ ts }}')", ""),
    "operator's methods": (
        "from kit.operators import StampedExport\nStampedExport(task_id='t', day='')",
        "data_interval_end run_id",
    ),
    "operator's own template": ("from kit.operators import Shell\nShell(table='a', task_id='t')", "ts_nodash"),
    "sensor": (
        "class Wait(BaseSensorOperator):\n    def poke(self, context): return context['ds']\nWait(task_id='t')",
        "ds",
    ),
}


def dag_file(name):
    body, _, *arguments = BODIES[name]
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return f"{HEAD}\nwith DAG('d', schedule='@daily', start_date=datetime(2026, 1, 1), {''.join(arguments)}):\n{lines}"
