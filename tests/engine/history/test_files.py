import json
from pathlib import Path

import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.files import history_file_lines
from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.history.sources import read_history
from tests.histories import audit, job, reported, runs, with_history, write_history, write_jobs
from tests.support import at

SAMPLE = Path(__file__).with_name("history_version_1.jsonl")


def read(*contents):
    for number, content in enumerate(contents):
        Path(f"{number}.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_history([f"{number}.txt" for number in range(len(contents))], 0, 0)


def page(records, total=None, **more):
    return json.dumps({"dag_runs": records, "total_entries": total or len(records), **more})


A, B = runs("a", range(1, 7)), runs("b", range(1, 7))
MIXED = [each for pair in zip(A, B, strict=True) for each in pair]


@pytest.mark.parametrize(
    "contents",
    [
        [page(MIXED)],
        [page(MIXED[:5], 12) + "\n" + page(MIXED[5:], 12)],
        [page(MIXED[:5], 12) + page(MIXED[4:], 12)],
        [f"[{page(MIXED[:5], 12)},\n{page(MIXED[5:], 12)}]"],
        [page(MIXED[:5], 11) + page(MIXED[5:], 12)],
        [page(MIXED[5:], 12), page(MIXED[:5], 12)],
        [page(A[:3], 6) + page(A[3:], 6) + page(B[:3], 6) + page(B[3:], 6)],
        [page(A, 12) + page(B, 12) + page([], 12)],
        [page(MIXED[:8], 8, next_cursor="x", total_entries_limit=8) + page(MIXED[8:], 8, next_cursor=None)],
        [json.dumps(json.loads(page(MIXED)), indent=2).encode("utf-16")],
        [json.dumps(A), json.dumps(B)],
        [f"[2026-05-10T12:00:00.1+0000] INFO - [ready\nand more\n{json.dumps(A)}\n[]\n{json.dumps(B)}\n"],
    ],
)
def test_pages_and_lists_are_read_however_they_are_joined(contents):
    history = read(*contents)
    assert (history.runs, history.until) == (read(page(MIXED)).runs, at("2026-05-01T06:06Z"))
    assert (history.count, history.airflow, history.dags) == (12, "3", None)


def test_a_file_larger_than_what_is_read_at_a_time_loses_nothing():
    records = runs("a", range(12_000))
    assert read(json.dumps(records)).count == read(page(records)).count == 12_000


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (page(MIXED[:5], 12), "it has 5 runs, and its total_entries is 12"),
        (page(MIXED[:5], 12) * 3, "it has 5 runs, and its total_entries is 12"),
        (page(A[:4], 6) + page(B[:4], 6), "it has 4 runs, and its total_entries is 6"),
        (page(A) + json.dumps({"dags": [reported("a")], "total_entries": 101}), "1 DAG, and its total_entries is 101"),
        (page(A, next_cursor="x"), "next_cursor"),
        (page(A)[:-40], "cut short on line 1"),
        (json.dumps(A)[:-1], "a list does not end"),
        ('{"detail": "Not authenticated"}', "an error from Airflow's API"),
        ('{"dag_runs": [{"state": "success"}]}', "no dag_id"),
        ('{"dag_runs": [{"dag_id": "a", "state": "success", "run_after": 5}]}', "not text"),
        (page([A[0] | {"state": "up_for_retry"}]), "its state is 'up_for_retry'"),
        (page([A[0] | {"end_date": "9999-01-01"}]), "outside the years"),
        ('{"dagwhen_history": 2}', "needs a newer dagwhen"),
        ("[" * 5 + '{"a":' * 100_000, "nested too deeply"),
        ("[]", "There is no run"),
        ("", "it is empty"),
        ("date,name\n2026-01-01,New Year\n", "no dag_id column"),
        ("dag_id,run_id,logical_date\n", "no state column"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_partial_or_damaged_file_is_refused_with_the_reason(content, words):
    with pytest.raises(InputError, match=words):
        read(content)


HEADER = "dag_id,run_id,state,execution_date,start_date,end_date"
ID = "scheduled__2026-05-02T14:30:00+00:00"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\na,{ID},running,2026-05-02 14:30:00,2026-05-03 02:00:00,\n",
        f"{HEADER}\na,{ID},running,2026-05-02 16:30:00+02,2026-05-03 04:00:00+02,\\N\n(1 row)\n",
        f'{HEADER.upper()}\r\n"a","{ID}",RUNNING,2026-05-02 16:30:00.000 +0200,2026-05-03 02:00:00 UTC,[NULL]\r\n',
        f"Export\n\n{HEADER}\na,{ID},running,5/2/2026 2:30 PM,5/3/2026 2:00 AM,\n,,,,,\n",
        f"sep=;\n{HEADER.replace(',', ';')}\na;{ID};running;02.05.2026 14:30;03.05.2026 02:00;\n",
        f"{HEADER}\na,{ID},running,46144.6041666667,46145.0833333333,\n",
        f" {HEADER.replace(',', ' | ')}\n----+----\n"
        f" a | {ID} | running | 2026-05-02 14:30:00+00 | 2026-05-03 02:00:00+00 | \n",
        f'conf,{HEADER}\n"{{""a"":\n""{"x" * 200_000}""}}",a,{ID},running,2026-05-02T14:30Z,2026-05-03T02:00Z,\n',
        f"{HEADER}\na,{ID},running,2026-05-02 14:30,2026-05-03 02:00,\n".replace(",", "\t").encode("utf-16"),
    ],
    ids=["bare", "psql", "client", "US sheet", "German sheet", "serial", "drawn", "conf", "UTF-16"],
)
def test_a_table_reads_the_same_whatever_saved_it(text):
    ((run,),) = read(text).runs.values()
    assert (run.dag_id, run.run_type, run.outcome) == ("a", "scheduled", Outcome.RUNNING)
    assert (run.logical_date, run.started, run.ended) == (at("2026-05-02T14:30Z"), at("2026-05-03T02:00Z"), None)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (f"a,{ID},success,2026-05-02 16:30:00,,", "do not match its run ids"),
        (f"a,{ID},success,2026-05-02 14:30:00,30:01.1,", "on line 2.*'30:01.1' is not a date and time"),
        (f"a,{ID},success,2026-05-02 10:30:00 EDT,,", "'EDT' is ambiguous"),
        ("a,by hand,success,05/02/2026 14:30,,", "its day or its month first"),
        (f"a,{ID},success,2026-05-02 14:30:00,,\na,{ID},succ", "line 3 has 3 cells"),
        (f"a,{ID},success,2026-05-02 14:30:00,,\n(40 rows)", "its last line says 40"),
    ],
)
def test_a_table_that_has_lost_something_is_refused(rows, words):
    with pytest.raises(InputError, match=words):
        read(f"{HEADER}\n{rows}\n")


@pytest.mark.parametrize("keys", [("run_after", "logical_date"), ("execution_date",)], ids=["3", "2"])
def test_the_clis_runs_get_their_windows_from_the_timetable(keys):
    write_jobs(job("a"))
    listed = [
        {key: each[key.replace("execution", "logical")] for key in ("dag_id", "state", "start_date", "end_date", *keys)}
        | {"run_id": each["dag_run_id"]}
        for each in runs("a", range(1, 9), but=(5,))
    ]
    Path("history.jsonl").write_text(json.dumps(listed[::-1]))
    assert audit("a") == [("missed-run", "error", "unknown", 5, 5, 1)]
    first = with_history("runs", "--from", "2026-05-01", "--format", "json").json[0]
    assert (first["run_after"], first["hours"], first["outcome"]) == ("2026-05-01T01:00:00+00:00", 1, "success")


def test_time_that_no_file_covers_has_no_misses():
    write_jobs(job("a"), job("b"))
    write_history(runs("a", range(1, 9)) + runs("b", range(1, 9)))
    later = write_history(runs("a", range(15, 25), but=(20,)), path="later.json")
    assert [each[3:] for each in audit("a", "--history", later)] == [(20, 20, 1)]
    assert audit("b", "--history", later) == []
    assert "No file of the history covers Fri 1 May 08:06 to 15:00 UTC" in with_history("audit", "--history", later).err


def test_the_later_of_two_files_has_the_last_word():
    failed = page([A[0] | {"state": "failed"}])
    assert [run.outcome for run in read(page(A), failed).runs["a"]] == [Outcome.SUCCESS] * 6


def test_version_1_of_the_saved_format_opens_and_is_written_the_same():
    history = read(SAMPLE.read_text())
    assert (history.since, history.until, history.airflow) == (
        at("2026-05-01T00:00Z"),
        at("2026-05-01T05:30Z"),
        "2.11.2",
    )
    assert [(run.run_after, run.outcome) for run in history.runs["a"]] == [
        (at("2026-05-01T01:00Z"), Outcome.SUCCESS),
        (at("2026-05-01T02:00Z"), Outcome.FAILED),
    ]
    dag = history.dags["a"]
    assert (dag.schedule, dag.timezone, dag.catchup, dag.next_run.run_after) == (
        "0 * * * *",
        "UTC",
        False,
        at("2026-05-01T03:00Z"),
    )
    assert list(history_file_lines(history)) == SAMPLE.read_text().splitlines()


def test_a_saved_history_that_has_lost_its_runs_is_refused():
    with pytest.raises(InputError, match="0 runs, and its total_entries is 2"):
        read("\n".join(SAMPLE.read_text().splitlines()[:2]))
