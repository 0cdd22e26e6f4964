"""What stays as written, what a template cannot reach, and the limits. tests/airflow compares the rest with Airflow."""

import json

import pytest

from dagwhen.engine.templates import limits

STAYS = [
    "{{ var.value.bucket }} {{var.json.a['b'] | upper}} {{ conn.db.password }}",
    "{{ ti.xcom_pull(key=ds)['path'] }} {{ dag_run.conf.get('day', ds) }} {{ var.value.get('x') or next_ds }}",
    "{{ prev_data_interval_end_success or 'never' }} {{ macros.my_plugin.day(ds) }} {{ macros.uuid.uuid4() }}",
    "{{ macros.datetime.now() }} {{ logical_date.today() }} {{ [1, 2] | random }} {{ macros.random() }}",
    "{{ logical_date.astimezone() }} {{ logical_date.in_tz('local') }} {{ macros.dateutil.parser.parse('10:00') }}",
    "{% set table = var.value.table %}{{ table }} {{ [table] | tojson }}",
    "{% set all = [] %}{% do all.append(var.value.x) %}{{ all | length }}",
    "{% filter upper %}{{ var.value.x }}{% endfilter %}",
    "{% for x in var.json.all %}{{ x }}{% else %}none{% endfor %}",
]


@pytest.mark.parametrize("template", STAYS)
def test_what_exists_only_at_run_time_stays_as_written(template, rendered):
    assert rendered(template) == template


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (
            "{% if dag_run.conf %}a {{ ds }}{% elif 0 %}b{% elif 1 %}c {{ next_ds }}{% else %}d{% endif %}",
            "{% if dag_run.conf %}a 2026-03-08{% else %}c {{ next_ds }}{% endif %}",
        ),
        ("{% if 0 %}a{% elif var.value.x %}b{% endif %}", "{% if var.value.x %}b{% endif %}"),
        (
            "{% for k, v in ti.xcom_pull() %}{{ k }}{{ loop.index }}{{ ds }}{% endfor %}",
            "{% for k, v in ti.xcom_pull() %}{{ k }}{{ loop.index }}2026-03-08{% endfor %}",
        ),
        (
            "{% set d = ds %}{{ d }}{% if var.value.x %}{% set d = 1 %}{% endif %}{{ d }}",
            "2026-03-08{% if var.value.x %}{% set d = 1 %}{% endif %}{{ d }}",
        ),
        ("{% macro m() %}{{ var.value.x }}{% endmacro %}{{ m() | upper }} {{ ds }}", "{{ m() | upper }} 2026-03-08"),
        ("{{ ds or var.value.x }}", "2026-03-08"),
    ],
)
def test_dates_are_filled_in_around_what_stays(template, expected, rendered):
    assert rendered(template) == expected


def test_params_that_are_not_known_or_are_secret_stay(rendered):
    params = "params={'a': 1, 'b': outside.B, 'c': os.getenv('C', 'x'), 'db_password': 'hunter2'}"
    template = (
        "{{ params.a }} {{ params.b }} {{ params.c }} {{ params.db_password }} {{ params | tojson }} {{ params }}"
    )
    assert rendered(template, params) == template.replace("{{ params.a }}", "1")


def test_a_variable_is_not_filled_in_even_if_it_is_known(rendered, monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_API_TOKEN", "hunter2")
    template = "{{ var.value.api_token }} {{ fetch() }} {{ held }}"
    macros = "user_defined_macros={'fetch': lambda: Variable.get('api_token'), 'held': Variable.get('api_token')}"
    assert rendered(template, macros) == template


def test_a_macro_is_followed_and_never_run(rendered, tmp_path):
    macros = "user_defined_macros={'touch': lambda: open('ran', 'w').write('x'), 'os': os, 'ago': timedelta}"
    assert rendered("{{ touch() }} {{ os.system('touch ran') }} {{ ago(2) }}", macros) == (
        "{{ touch() }} {{ os.system('touch ran') }} 2 days, 0:00:00"
    )
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "template",
    [
        "{{ ds.__class__.__mro__ }}",
        "{{ macros.ds_add.__globals__ }}",
        "{{ '{0.__class__}'.format(ds) }}",
        "{{ ds | attr('__class__') }}",
        "{{ [ds] | map(attribute='__class__') | join }}",
    ],
)
def test_internals_are_refused(template, rendered):
    assert rendered(template).startswith("SecurityError")


@pytest.mark.parametrize(
    "template",
    [
        "{{ self._TemplateReference__context }}",
        "{{ logical_date.tzinfo.from_file }}",
        "{{ macros.datetime.mro() }}",
        "{{ dag.values }} {{ macros.json.codecs }} {{ macros.dateutil.tz.gettz('/etc/passwd') }}",
        "{{ ([1] | map('string')).gi_frame }}",
    ],
)
def test_only_plain_data_is_read(template, rendered):
    assert rendered(template) == template


@pytest.mark.parametrize("name", ["../../outside.sh", "link.sh", "{outside}", "../.env", "env.sh"])
@pytest.mark.parametrize("form", ["{}", "{{% include '{}' %}}"])
def test_no_file_outside_the_project_is_read(name, form, schedule, folder, tmp_path_factory):
    outside = tmp_path_factory.mktemp("elsewhere") / "outside.sh"
    outside.write_text("hunter2")
    dags = folder({".env": "A=hunter2", "dags/own.sh": "own"}) / "dags"
    (dags / "link.sh").symlink_to(outside)
    (dags / "env.sh").symlink_to(dags.parent / ".env")
    body = f"BashOperator(task_id='t', bash_command={form.format(name.format(outside=outside))!r})"
    found = schedule(body, f"template_searchpath=['/', {str(outside.parent)!r}]").render()
    assert "hunter2" not in repr(found)
    assert all(each.error for each in found)


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' * 10 ** 10 }}",
        "{{ [0] * 10 ** 10 }}",
        "{{ 'x'.ljust(10 ** 10) }}",
        "{{ ['x'] | map('center', 10 ** 10) | list }}",
        "{{ ('x' * 99999).replace('x', 'y' * 99999) }}",
        "{{ range(10 ** 9) | list }}",
        "{% set a = 'x' %}" + "{% set a = a ~ a %}" * 50,
        "{% set a = [] %}" + "{% set a = [a, a] %}" * 50 + "{{ a }}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% macro m(n) %}{{ n and m(n - 1) ~ m(n - 1) or '' }}{% endmacro %}{{ m(30) }}",
        "{% include 'self.j2' %}",
        "{{ (logical_date.add(years=90) - logical_date).range('seconds') | list }}",
        "{{ " + "(" * 999 + "1" + ")" * 999 + " }}",
        "{% if var.value.x %}{{ 9 ** (9 ** 9) }}{% endif %}",
    ],
    ids=lambda template: template[:50],
)
def test_a_runaway_template_ends_with_a_message(template, rendered, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.2)
    assert "over dagwhen's limit" in rendered(template, files={"dags/self.j2": "{% include 'self.j2' %}"})


@pytest.mark.parametrize("template", ["{{ '%9999999999d' % 1 }}", "{{ '{:>9999999999}'.format(1) }}"])
def test_a_huge_width_is_not_formatted(template, rendered):
    assert rendered(template) == template


def test_the_dags_jinja_settings_apply(rendered):
    options = "jinja_environment_kwargs={'variable_start_string': '[[', 'variable_end_string': ']]'}"
    assert rendered("[[ ds ]] {{ ds }} [[ var.value.x ]]", options) == "2026-03-08 {{ ds }} [[ var.value.x ]]"
    assert rendered("a{{ nothing }}", "template_undefined=jinja2.Undefined") == "a"
    assert rendered("{{ ds }}", "jinja_environment_kwargs={'finalize': outside.f}") == "{{ ds }}"


def test_airflow_2_8_0_prints_dates_as_pendulum_2_does(rendered):
    assert rendered("{{ logical_date }}", airflow="2.8.0") == "2026-03-08T06:00:00+00:00"
    assert rendered("{{ logical_date }}", airflow="2.8.1") == "2026-03-08 06:00:00+00:00"


def test_a_template_cannot_change_the_params_of_the_next_run(schedule):
    body = "BashOperator(task_id='t', bash_command='{% do params.all.append(ds) %}{{ params.all | tojson }}')"
    found = schedule(body, "params={'all': []}").render(count=2)
    assert [json.loads(each.text) for each in found] == [["2026-03-08"], ["2026-03-09"]]


def test_many_runaway_templates_are_not_all_tried(schedule):
    body = "for n in range(9): BashOperator(task_id=f't{n}', bash_command='{{ 9 ** 9999999 }}' + str(n))"
    assert ["other templates" in each.error for each in schedule(body).render()] == [False] * 5 + [True] * 4


def test_a_macro_may_call_airflows_own(rendered):
    macros = "user_defined_macros={'week_ago': lambda ds: airflow.macros.ds_add(ds, -7)}"
    assert rendered("{{ week_ago(ds) }}", macros) == "2026-03-01"
