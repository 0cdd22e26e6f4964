import pytest

from dagwhen.engine.calendars.holiday_lists import parse_holidays
from dagwhen.engine.times.formatting import iso_day
from dagwhen.engine.times.zones import zone_named


@pytest.fixture
def parse(tmp_path):
    def parse(content, region="", zone="America/New_York", reader=parse_holidays):
        path = tmp_path / "list"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader(f"{path}:{region}" if region else str(path), zone_named(zone))

    return parse


@pytest.fixture
def read(parse):
    def read(content, **options):
        holidays = parse(content, **options)
        return {iso_day(day): name for day, name in holidays.names.items()}, holidays.remarks

    return read
