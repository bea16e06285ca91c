"""A time column puts the rows in order, parts them at long gaps, and gives their rate."""

import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar

from copulavb.files.reading import read_table
from copulavb.files.times import read_timeline

DAYS = pd.date_range("1999-12-20", periods=60)
HOURS = pd.date_range("2024-03-11", periods=100, freq="h")
MONTHS = pd.date_range("2019-01-01", periods=30, freq="MS")


@pytest.fixture
def timeline(tmp_path):
    def timeline(cells, **options):
        x = np.random.default_rng(0).normal(size=len(cells))
        pd.DataFrame({"when": cells, "x": x}).to_csv(tmp_path / "data.csv", index=False)
        return read_timeline(read_table(tmp_path / "data.csv", ignore=["when"]), "When", **options)

    return timeline


@pytest.mark.parametrize(
    ("times", "spelling"),
    [
        *(
            (DAYS, s)
            for s in ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y")
        ),
        *((DAYS, s) for s in ("%m/%d/%y", "%y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y")),
        (DAYS, "%Y年%m月%d日"),
        *((HOURS, s) for s in ("%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p")),
        (HOURS, "%Y%m%d%H"),
        *((MONTHS, s) for s in ("%Y-%m", "%Y%m", "%b %Y", "%m/%Y", "%d.%m.%Y", "%Y年%m月")),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_dates_are_read_as_people_write_them(timeline, times, spelling):
    found = timeline([time.strftime(spelling) for time in times[::-1]])
    assert list(found.times) == list(times)
    assert found.rows.tolist() == list(range(len(times)))[::-1]
    assert found.lengths == [len(times)]


def test_numbers_are_seconds_years_or_steps(timeline):
    assert list(timeline(HOURS.as_unit("s").astype(int)).times) == list(HOURS)
    assert list(timeline(HOURS.as_unit("ms").astype(int)).times) == list(HOURS)
    years = timeline(range(1871, 1971))
    assert (years.rows_per_year, years.times[0].year) == (pytest.approx(1, abs=0.01), 1871)
    assert timeline(["2020 Q3", "2020 Q4", "2021 Q1"]).rows_per_year == pytest.approx(4, abs=0.1)
    steps = timeline([3, 1, 2, 4, 50, 51])
    assert (steps.rows.tolist(), steps.lengths) == ([1, 2, 0, 3, 4, 5], [4, 2])
    assert steps.rows_per_year is None


def test_offsets_carry_a_series_through_a_change_of_the_clocks(timeline):
    hours = pd.date_range("2024-10-26", periods=60, freq="h", tz="Europe/Berlin")
    assert timeline(hours).lengths == [60]
    with pytest.raises(ValueError, match=r"'2024-10-27 02:00:00' is repeated.*rows 28, 29"):
        timeline(hours.tz_localize(None))


def test_dates_that_read_both_ways_need_an_option(timeline):
    cells = MONTHS.strftime("%d/%m/%Y")
    with pytest.raises(ValueError, match=r"'01/02/2019'.*--dates day-first or --dates month-first"):
        timeline(cells)
    assert list(timeline(cells, dates="day-first").times) == list(MONTHS)
    assert list(timeline(cells, like="day-first").times) == list(MONTHS)


@pytest.mark.parametrize("cell", ["soon", "12:30", "", "31/02/2000", "02/25/2000"])
def test_a_cell_that_is_no_date_is_named(timeline, cell):
    with pytest.raises(ValueError, match=f"row 62, column 'when': '{cell}' is no date"):
        timeline([*DAYS.strftime("%d/%m/%Y"), cell])


def test_a_market_closes_without_a_gap_but_an_outage_is_one(timeline):
    holidays = USFederalHolidayCalendar().holidays("2020-01-01", "2023-12-31")
    days = pd.bdate_range("2020-01-01", "2023-12-31").difference(holidays)
    days = days.difference(pd.date_range("2020-01-24", "2020-02-02"))
    whole = timeline(days)
    assert whole.lengths == [len(days)]
    assert whole.rows_per_year == pytest.approx(len(days) / 4, abs=1)
    broken = timeline(days.delete(range(300, 600)))
    assert broken.lengths == [300, len(days) - 600]
    assert broken.rows_per_year == pytest.approx(whole.rows_per_year, abs=2)


def test_gaps_on_a_schedule_count_as_part_of_the_year(timeline):
    days = pd.date_range("2010-01-01", "2019-12-31")
    summers = timeline(days[days.month.isin([6, 7, 8])])
    assert summers.lengths == [92] * 10
    assert summers.rows_per_year == pytest.approx(92, abs=0.5)
