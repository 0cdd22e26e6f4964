import subprocess
import sys

from tests.support import run_command


def test_a_word_narrows_the_list():
    found = run_command("calendars", "hong", "kong", "--format", "json")
    assert [[row[key] for key in ("code", "zone", "hours", "last_day")] for row in found.json] == [
        ["XHKG", "Asia/Hong_Kong", "09:30-12:00, 13:00-16:00", "2049-12-31"]
    ]
    assert "HK (Hong Kong)" in found.err
    assert [row["last_day"] for row in run_command("calendars", "nyse", "--format", "json").json] == [None]
    assert "XTKS" in run_command("calendars", "japan").out


def test_no_match_is_said():
    assert run_command("calendars", "atlantis") == (0, "", "No exchange matches 'atlantis'.\n")


def test_it_builds_no_calendar(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGWHEN_CACHE_DIR", str(tmp_path))
    script = "from tests.support import run_command; print(len(run_command('calendars', '--format', 'json').json))"
    assert int(subprocess.check_output([sys.executable, "-c", script])) > 70
    assert len(list(tmp_path.iterdir())) == 1
