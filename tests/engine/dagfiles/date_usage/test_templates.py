import pytest

from dagwhen.engine.dagfiles.date_usage.template_names import START_AS_A_TIME, summarise_template

TEMPLATES = {
    "load {{ds}} {{- ts_nodash -}}": "ds ts_nodash",
    "ds is plain text, and so is {ds}": "",
    "{{ macros.ds_add(ds, -1) }}": "ds",
    "{{ data_interval_end | ds }} {{ data_interval_end|ds_nodash }}": "data_interval_end",
    "{{ params.ds }} {{ params['ds'] }} {{ dag_run.conf['logical_date'] }} {{ dag_run.conf.run_id }}": "",
    "{{ dag_run.logical_date }} {{ ti['run_id'] }}": "logical_date run_id",
    "{{ ti.get_dagrun().data_interval_start }}": "data_interval_start",
    "{{ params.get('ds', data_interval_start) }}": "data_interval_start",
    "{{ pick(ds=1, run_id=ts) }}": "ts",
    "{{ ds == 'x' }}": "ds",
    "{{ '}} ds' ~ ts }} run_id": "ts",
    "{{ {'a': {'b': 1}}['a'] ~ ds }}": "ds",
    "{{ [ds, ts][0] }}": "ds ts",
    "{# {{ ds }} #} {{ ts }}": "ts",
    "-- {{ ds }}": "ds",  # Jinja knows nothing of SQL's comments.
    "{% raw %}{{ ds }}{% endraw %}{{ ts }}": "ts",
    "{%- if ds > '2026' %}a{% elif ts %}b{% endif %}": "ds ts",
    "{% for ds in params.sets if ds %}{{ ds }}{% endfor %}": "",
    "{% for ds in params.sets %}{{ ds }}{% endfor %}{{ ds }}": "ds",
    "{% set ds = ts %}{{ ds }}": "ts",
    "{% set ds = macros.ds_add(ds, 1) %}": "ds",
    "{% if params.a %}{% set ds = 1 %}{% endif %}{{ ds }}": "ds",
    "{% with ds = 1 %}{{ ds }}{% endwith %}": "",
    "{% macro day(ds) %}{{ ds }}{% endmacro %}{{ day(next_ds) }}": "next_ds",
}


@pytest.mark.parametrize(("text", "expected"), TEMPLATES.items())
def test_what_a_template_reads(text, expected):
    assert sorted(summarise_template(text).dates.keys() - {START_AS_A_TIME}) == expected.split()


@pytest.mark.parametrize("text", [text for text in TEMPLATES if "dag_run" not in text and "ti." not in text])
def test_jinja_agrees(text):
    meta = pytest.importorskip("jinja2.meta")
    from jinja2 import Environment

    environment = Environment()
    environment.filters |= {"ds": str, "ds_nodash": str}
    free = meta.find_undeclared_variables(environment.parse(text)) - {"params", "macros", "pick"}
    assert summarise_template(text).dates.keys() - {START_AS_A_TIME} == free


def test_the_environment_has_dates_too():
    assert list(summarise_template("load $AIRFLOW_CTX_EXECUTION_DATE ${#files}").dates) == ["execution_date"]


def test_other_files_and_macros_are_named():
    template = summarise_template("{% include 'a.sql' %}{% from \"b.sql\" import c %}{{ day() | local }}")
    assert template.files == ["a.sql", "b.sql"]
    assert template.names >= {"day", "local"}


@pytest.mark.parametrize(
    "text", ["{{", "{% %}", "{{ 'ds }}" * 3, "{% endfor %}{% else %}", "{{ . }}", "{% raw %}{{ ds }}"]
)
def test_a_broken_template_raises_nothing(text):
    assert "ts" not in summarise_template(text).dates


@pytest.mark.parametrize("piece", ["{% if ds > 1 %} | ts", "load {{ macros.ds_add(ds, ", "{{ a | ts }}{{ ds "])
def test_a_piece_of_a_template_is_searched_too(piece):
    assert list(summarise_template(piece).dates) == ["ds"]
