from dagwhen.tui.drawing.ink import text_of, wrapped


def test_a_long_path_breaks_after_a_slash_and_keeps_its_line_number_whole():
    lines = wrapped("dags/finance/reports/month_end.py:1234", 14)
    assert [text_of(line) for line in lines] == ["dags/finance/", "reports/", "month_end.py", ":1234"]
