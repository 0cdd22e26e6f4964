import csv
import io
import os
import signal
import subprocess
from functools import partial

import pytest

from dagwhen.engine.project import discovery
from dagwhen.tui.cli.group import COMMANDS
from tests.tui.cli.command_lines import PROGRAM, dag, run


@pytest.mark.parametrize("command", ["manual --at now", "rerun --at now", "code"])
def test_a_command_that_needs_a_schedule_refuses_a_file_with_none(folder, command):
    folder({"helpers.py": "RETRIES = 3"})
    result = run(f"{command} helpers.py")
    assert (result.status, result.err) == (2, "dagwhen: There is no DAG or schedule in helpers.py.\n")


@pytest.mark.usefixtures("dags")
@pytest.mark.parametrize(
    "broken", [{"dags/z.toml": '[[schedule]]\ncron = "61 * * * *"'}, {"dags/z.py": "airflow DAG(("}]
)
def test_a_broken_file_fails_a_folder_and_hides_nothing(folder, broken):
    folder({"before/a.py": dag("named_by_ds"), **broken})
    for command in ("runs dags", "compare before dags"):
        result = run(f"{command} -n 1 --format csv")
        assert (result.status, "z is unresolved" in result.err, "named_by_ds" in result.out) == (1, True, True)


@pytest.mark.usefixtures("dags")
def test_an_unresolved_dag_is_reported_hides_no_other_and_can_be_completed():
    listed = run("list hard --format json")
    assert listed.status == 0
    assert [(each["name"], each["line"], each["schedule"], each["resolved"]) for each in listed.json] == [
        ("computed", 3, None, False),
        ("hourly", 3, "@hourly", True),
    ]
    assert "elsewhere" in run("list hard").out
    result = run("runs hard -n 1 --format json")
    assert (result.status, len(result.json), "Complete it with --cron" in result.err) == (1, 1, True)
    assert run("runs hard/d.py:computed --cron @daily").status == 0


@pytest.mark.usefixtures("dags")
@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("runs", "There is no schedule"),
        ("runs 0 6 1 1 1", "put it in quotes"),
        ("runs absent.toml", "absent.toml"),
        ("runs dags/a.py:nmaed_by_ds", "Did you mean named_by_ds"),
        ("runs @daily --close 18:00", "--close: '18:00' does not apply"),
        ("runs @daily --exchange XNYS", "--if-closed"),
        ("runs @daily --reading interval --interval 1d", "--interval"),
        ("runs dags/a.py --close 18:00", "--close"),
        ("runs dags --close 18:00", "--close: It does not apply to any"),
        ("runs --cron @daily --cron @hourly --reading interval", "several crons"),
        ("runs @daily --catchup", "needs a start date"),
        ("runs @daily --start 2026-05-01 --end 2026-04-01", "before the start"),
        ("runs @daily --from 2026-05-01 --to 2026-04-01", "before it starts"),
        ("runs @daily --last-run tomorrow", "after now"),
        ("runs @daily --from 2300-01-01", "--from: '2300-01-01' is outside"),
        ("runs @daily --tz ''", "--tz: The value is empty"),
        ("runs @daily -n 10000001", "10 million"),
        ("runs '* * * * *' --to 2100-01-01", "10 million"),
        ("runs @daily --python python3", "only with --timetable"),
        ("runs @daily --format xml", "xml"),
        ("manual dags --at now", "takes one schedule"),
        ("manual --exchange XSAU --at 2035-01-01", "XSAU"),
        ("compare @daily --with colour=red", "--with: 'colour' is not a setting"),
        ("compare @daily --with close=18:00", "--with: close"),
        ("compare dags --with close=18:00", "--with: close applies to none"),
        ("chek @daily", "Did you mean check"),
        ("compare @once", "--with KEY=VALUE"),
        ("rerun @daily --at '2026-11-01 10:00'", "windows are empty"),
        ("status dags", "is not a command, a file or a folder. The commands are"),
        ("runs dags hard", "'hard' is an extra argument for runs.\n"),
        ("check dags --ignore gaps", "--ignore: 'gaps' is not a finding's code. Did you mean gap"),
        ("check dags --to nonsense", "--to: "),
        ("'60 * * * *'", "minute field"),
        ("@daily", "needs a terminal"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(line, says):
    result = run(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert says in result.err


@pytest.mark.usefixtures("dags")
def test_a_folder_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(discovery, "MAX_FOLDER_FILES", 2)
    assert "limit of 2 files" in run("list dags").err


@pytest.mark.parametrize("command", ["runs", "list", "check", "manual --at now"])
def test_a_name_stays_text_in_every_format(folder, command):
    folder({"odd.toml": '[[schedule]]\nname = "=HYPERLINK(\\"x\\", [/b]) {0}\\u001b[2J"\ncron = "@daily"\n'})
    name, column = '=HYPERLINK("x", [/b]) {0}\ufffd[2J', "name" if command == "list" else "schedule"
    assert next(csv.DictReader(io.StringIO(run(f"{command} odd.toml --format csv").out)))[column] == f"'{name}"
    assert name in run(f"{command} odd.toml").out


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_shows_examples(command):
    result = run(f"{command} --help")
    assert (result.status, "Example" in result.out) == (0, True)


def test_the_version_names_airflow_and_the_holiday_data():
    assert "matches Airflow 3.3.2, with holidays from exchange-calendars 4." in run("--version").out


@pytest.mark.parametrize(("words", "offered"), [("ru", "runs"), ("runs --tz europe/zu", "Europe/Zurich")])
def test_the_shell_can_complete(words, offered):
    asking = {
        "_DAGWHEN_COMPLETE": "bash_complete",
        "COMP_WORDS": f"dagwhen {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert subprocess.check_output(PROGRAM, env=os.environ | asking, text=True) == f"plain,{offered}\n"


def test_a_closed_pipe_ends_it_quietly():
    with subprocess.Popen(
        [*PROGRAM, "runs", "* * * * *", "-n", "9000000"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_closed_stdout_still_gives_the_status():
    done = subprocess.run(
        ["sh", "-c", '"$@" >&-', "sh", *PROGRAM, "check", "0 0 30 2 *"], capture_output=True, check=False
    )
    assert (done.returncode, done.stderr) == (1, b"")


def test_ctrl_c_ends_it_quietly():
    command = [*PROGRAM, "runs", "* * * * *", "-n", "9000000"]
    # A shell starts a background job with SIGINT ignored, and children inherit that.
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1].strip(), process.returncode) == (b"", 130)


def test_a_repeated_flag_says_that_the_last_counts():
    result = run("runs --exchange XLON --exchange XNYS -n 1 --format json")
    assert (result.json[0]["schedule"], "the last one counts: XNYS" in result.err) == ("XNYS", True)
