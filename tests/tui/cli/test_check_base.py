from pathlib import Path

import pytest

from tests.projects import HEAD, dag, git, reads, sensor
from tests.tui.cli.command_lines import run

ODD = "'*/45 * * * *'"
NAMELESS = f"{HEAD}import elsewhere\ndag = DAG(elsewhere.name(), schedule=elsewhere.cron())"
FILES = {
    "requirements.txt": "apache-airflow==2.10.5",
    "dags/ingest.py": dag("ingest", "'0 1 * * *'", body=reads("data_interval_start")),
    "dags/marts.py": dag("marts", "'0 4 * * *'", body=sensor("ingest", 3)),
    "dags/odd.py": dag("odd", ODD, "catchup=False"),
    "dags/nameless.py": dag("computed", "DAG.elsewhere()"),
}


@pytest.fixture
def commit(folder):
    def commit(files):
        folder(files)
        git("add -A")
        git("commit -q --allow-empty -m change")

    git("init -q -b main")
    commit(FILES)
    return commit


def news(more="dags", base="main"):
    result = run(f"check {more} --base {base} --now 2026-12-25T12:00Z --format json")
    assert result.status in (0, 1), result.err
    return sorted((each["schedule"], each["code"]) for each in result.json if each["severity"] != "info")


def table(more="dags"):
    return run(f"check {more} --base main --now 2026-12-25T12:00Z")


@pytest.mark.usefixtures("commit")
def test_what_was_already_wrong_is_not_told_even_where_it_has_moved(folder):
    assert run("check dags").status == 1
    folder({name: b"\n\n" + text.encode() for name, text in FILES.items()})
    Path("dags/odd.py").rename("dags/renamed.py")
    result = table()
    assert (result.status, result.err, result.out.count("\n")) == (0, "", 1)
    assert "against main: no schedule changed; 0 new errors, 0 new warnings" in result.out


@pytest.mark.usefixtures("commit")
def test_a_move_is_told_in_english_with_its_switch_and_the_sensor_that_it_breaks(folder):
    folder({"dags/ingest.py": FILES["dags/ingest.py"].replace("0 1 *", "0 2 *")})
    before = git("status --porcelain"), sorted(Path().rglob("*")), Path(".git/index").read_bytes()
    assert (
        news()
        == news("dags:ingest")
        == news("dags --only ingest")
        == [("ingest", "ds-repeated"), ("ingest", "overlap"), ("marts", "sensor-misses")]
    )
    assert news("dags:odd") == []
    result = table()
    assert result.status == 1
    assert (
        "rescheduled ingest  dags/ingest.py:5\n    Was: Runs at 01:00 every day (UTC).\n    Now: Runs at 02:00"
        in result.out
    )
    assert (git("status --porcelain"), sorted(Path().rglob("*")), Path(".git/index").read_bytes()) == before


@pytest.mark.usefixtures("commit")
@pytest.mark.parametrize(("left", "said"), [("", "removes"), (dag("ingest", "None"), "leaves with no schedule")])
def test_a_removed_dag_breaks_the_sensors_that_waited_for_it(folder, left, said):
    folder({"dags/ingest.py": left})
    assert news() == [("marts", "sensor-misses")]
    assert f"It waits for ingest, which this change {said}." in table().out
    assert ("- removed ingest\n    Was: Runs at 01:00" in table().out) == (not left)


@pytest.mark.usefixtures("commit")
def test_a_dag_whose_file_breaks_is_an_import_error_and_its_sensors_raise_no_alarm(folder):
    folder({"dags/ingest.py": "airflow DAG(("})
    assert news() == [("ingest", "import-error")]


@pytest.mark.usefixtures("commit")
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"dags/new.py": dag("new", "'@hourly'")}, [("new", "catchup-flood")]),
        ({"dags/new.py": dag("new", "'0 0 30 2 *'")}, [("new", "never-fires")]),
        ({"dags/a.py": dag("odd", "None")}, [("odd", "duplicate-id")]),
        ({"dags/odd.py": dag("odd", ODD)}, [("odd", "catchup-flood")]),
        (
            {"dags/odd.py": dag("odd", ODD, "catchup=False", start="datetime.now()")},
            [("odd", "moving-start"), ("odd", "never-fires")],
        ),
        ({"dags/ingest.py": FILES["dags/ingest.py"].replace("2026", "2025")}, [("ingest", "catchup-flood")]),
        ({"dags/nameless.py": dag("computed")}, []),
    ],
)
def test_what_a_change_brings(folder, files, expected):
    folder(files)
    assert news() == expected


def test_a_flood_that_was_there_stays_quiet(commit, folder):
    commit({"dags/old.py": dag("old", "'@hourly'", start="datetime(2024, 1, 1)")})
    folder({"dags/old.py": dag("old", "'@hourly'", start="datetime(2025, 1, 1)")})
    assert (news(), "Now: Starts Wed 1 Jan 2025" in table().out) == ([], True)


@pytest.mark.usefixtures("commit")
def test_the_base_is_read_under_its_own_pin(folder):
    folder({"requirements.txt": "apache-airflow==3.1.8"})
    assert {("ingest", "empty-window"), ("ingest", "ds-shift")} <= set(news())


def test_a_waiver_that_is_removed_reveals_its_finding_and_a_fixed_configuration_passes(commit, folder):
    commit({".dagwhen.toml": 'ignore = ["cron-surprise"]'})
    folder({".dagwhen.toml": ""})
    assert news() == [("odd", "cron-surprise")]
    commit({".dagwhen.toml": "ignore = ["})
    folder({".dagwhen.toml": ""})
    assert news() == []


def test_a_renamed_folder_is_followed_and_a_new_one_is_all_added(commit, folder):
    commit({"dags/x.py": NAMELESS})
    git("mv dags/odd.py dags/even.py")
    git("mv dags/x.py dags/y.py")
    assert news("dags/even.py") == news() == []
    git("mv dags flows")
    assert news("flows") == []
    folder({"fresh/a.py": dag("a", ODD, "catchup=False")})
    assert (news("fresh"), "1 added" in table("fresh").out) == ([("a", "cron-surprise")], True)


def test_ignored_files_links_and_submodules_are_no_change(commit, folder):
    folder({"library/crons.py": f"CRON = {ODD}"})
    for line in ("init -q", "add -A", "commit -qm first"):
        git(line, "library")
    git("submodule -q add ./library dags/library")
    Path("dags/linked.py").symlink_to("../kept/linked.py")
    files = {
        "kept/linked.py": dag("linked", ODD),
        "dags/built/a.py": dag("built", ODD),
        ".gitignore": "built/\n/library",
    }
    commit(files | {"dags/uses.py": "from library.crons import CRON\n" + dag("uses", "CRON")})
    assert "Checked 7 DAGs" in table().out
    assert "no schedule changed; 0 new errors, 0 new warnings" in table().out


def test_a_name_that_the_base_lacks_is_added(commit, folder):
    folder({"dags/new.py": dag("new", ODD, "catchup=False")})
    assert news("dags:new") == news("dags --only n*") == [("new", "cron-surprise")]


def test_an_ignored_file_deep_in_ignored_folders_is_no_change(commit, folder):
    commit({".gitignore": "built/", "dags/built/a/b/c.py": dag("built", ODD)})
    assert news() == []


def test_a_remote_branch_with_slashes_is_suggested(commit):
    git("update-ref refs/remotes/origin/team/topic HEAD")
    assert "Did you mean origin/team/topic?" in run("check dags --base team/topic").err


def test_three_dots_mean_where_the_branch_began(commit):
    git("branch topic")
    commit({"dags/later.py": dag("later")})
    git("switch -q topic")
    assert ["1 removed" in run(f"check dags --base {ref}").out for ref in ("main", "main...")] == [True, False]


def test_a_base_that_cannot_be_had_is_refused_with_the_way_out(commit, tmp_path_factory):
    commit({})
    clone, outside = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("outside")
    git("branch release")
    git(f"clone -q --depth 1 --no-single-branch {Path.cwd().as_uri()} {clone}")
    for line, said in (
        ("dags --base mian", "'mian' is not a commit of this repository. Did you mean main?"),
        ("dags --base=--output=x", "'--output=x' is not a commit"),
        (f"{clone} --base HEAD~1", "The clone is shallow"),
        (f"{clone} --base release", "Did you mean origin/release?"),
        (f"{outside} --base main", "is not in a git repository"),
        ("@daily --base main", "give a file or a folder"),
    ):
        result = run(f"check {line}")
        assert (result.status, result.out, result.err.count("\n"), said in result.err) == (2, "", 1, True), result.err
    assert run(f"check {clone} --base origin/release").status == 0
