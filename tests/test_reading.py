"""Files as people save them give the clean file's numbers, or a message that names the cause."""

import datetime
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from copulavb.files import sources
from copulavb.files.reading import read_columns, read_table
from copulavb.files.totals import find_totals

VALUES = np.array([[1.5, -2.25], [1234.5, 0.125], [-0.75, 3.0], [2.5, 4.75], [8.25, -1.5]] * 2)


def text(header="x,y", line="{a},{b}", spell=str):
    lines = [
        line.format(a=spell(a), b=spell(b), i=i) for i, (a, b) in enumerate(VALUES.tolist(), 1)
    ]
    return "\n".join([header, *lines, ""])


def comma(value):
    return str(value).replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, *columns, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, columns or None, **options)

    return read


SAME = {
    "clean": text(),
    "semicolons and decimal commas": text("x;y", "{a};{b}", comma),
    "quoted decimal commas": text("x,y", '"{a}","{b}"', comma),
    "tabs": text("x\ty", "{a}\t{b}", comma),
    "spaces": text("x  y", "  {a}   {b}"),
    "commented header": text("# x y", "{a} {b}"),
    "commented header, no gap": text("#x y ", "{a} {b} "),
    "counter named #": text("# x y", "{i} {a} {b}"),
    "names with digits": text("site,day,x,y", "site {i},{i:02}.01.2024,{a},{b}"),
    "byte-order mark": "\ufeff" + text('"x","y"'),
    "windows line ends": text().replace("\n", "\r\n"),
    "old mac line ends": text().replace("\n", "\r"),
    "title": "Sensor export\n\n" + text(),
    "title with a comma": "Site 4, March 2024\n" + text(),
    "title with separators": "Messwerte;\n;\n" + text("x;y", "{a};{b}", comma),
    "metadata": "Rate,100\nSite,North\n\n" + text(),
    "separator hint": "sep=;\n" + text("x;y", "{a};{b}"),
    "blank rows": text().replace("\n", "\n\n") + ",\n,\n",
    "padding": text(" x , y ", " {a} , {b} "),
    "date and id": text("id,date,x,y", "{i},2024-01-{i:02},{a},{b}"),
    "id with a point": text("id,x,y", "{i}.0,{a},{b}"),
    "unnamed index": text(",x,y", "{i},{a},{b}"),
    "separators in text": text("note,x,y", '"a;b,\nc",{a},{b}'),
    "trailing separator": text("x,y", "{a},{b},"),
    "thousands commas": text("x,y", '"{a}","{b}"', "{:,}".format),
    "thousands points": text("x;y", "{a};{b}", lambda v: comma(f"{v:_}").replace("_", ".")),
    "typographic minus": text().replace("-", "\u2212"),
    "ditto marks in every row": text("n,x,y", '",{a},{b}'),
    "ditto marks last": text("x\ty\tn", '{a}\t{b}\t"'),
    "one ditto mark": text("n,x,y", "a{i},{a},{b}").replace("a10", '"'),
    "ditto marks among spaces": text("n x y", "a{i} {a} {b}").replace("a2", '"').replace("a7", '"'),
    "inch marks": text("n,x,y", '{i}" pipe,{a},{b}'),
    "a cell that ends in a line break": text("n,x,y", '"a\n",{a},{b}'),
    "a note with numbers": text("x,y,n", "{a},{b},n{i}").replace("n3", '"seen\nMay 3, 2020, 5"'),
    "a space before quotes": text("n, x, y", '"a, b", {a}, "{b}"'),
    "footnotes": text() + "\nSource: meter 4 of the plant\n```\n",
    "repeated units": text("x,y\nmm,mm"),
    "exponents": text(spell="{:.6E}".format),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_variant_reads_as_the_clean_file(read, content):
    table = read(content)
    assert table.columns == ("x", "y")
    np.testing.assert_array_equal(table.values[table.data], VALUES)


REFUSED = {
    "word": (text() + "\nabout 3,1\n", r"row 13, column 'x': 'about 3' is not a number"),
    "word in the first row": (text("x,y\n?,1"), r"row 2, column 'x'"),
    "accountant's minus": (text("x,y\n(1.5),(2.5)"), r"row 2, column 'x': '\(1.5\)'"),
    "one decimal comma": (text() + '1,"1,234"\n', r"row 12, column 'y'.*--decimal"),
    "thousands or decimals": ('x,y\n"1,234",5\n7,"2,500"\n', "decimal mark or a thousands"),
    "stray separator": (text() + "1,5,2,5\n", "row 12 has more cells than the header"),
    "open quote": (text() + '"1,2\n3,4\n', "quote is left open"),
    "a quote closed by inches": (text('n,x,y\n"a,1,2\n5",3,4', "a,{a},{b}"), "left open in row 2"),
    "a unit in each cell": (text("id,x,y", "{i},{a},{b} kW"), "'y': '-2.25 kW'.*--ignore"),
    "units row": (text("x,y\nkW,hPa"), "rows 1 and 2 could both be the header"),
    "only a counter": (text("n,t", "{i},a"), r"no measurements among 'n' \(counts the rows"),
    "a name with a space": (text("x y z", "{a} {b}"), "quotes around names"),
    "a gap among spaces": (text("x y", "{a} {b}") + "  1.5\n", "row 12 has too few cells"),
    "percentages": (text("t,x,y", "{i}00,{a},{b}%"), "'y': '-2.25%'"),
    "currency": (text("t,x,y", "{i}00,{a},EUR {b}"), "'y': 'EUR -2.25'"),
    "mostly errors": (text("t,x,y", "{i}00,{a},ERR") + "7,1,2\n", "'y': 'ERR'"),
    "one column of decimal commas": ("0,13\n-0,64\n2\nNA\n", "comma in '0,13' could be"),
    "the same with a name": ("x\n0,13\n0,64\n", "comma in '0,13' could be"),
    "decimal commas among spaces": ("x y\n0,13 1,5\n0,64 2,5\n", "could be a decimal mark"),
    "empty": ("", "no rows"),
    "header only": ("x,y\n", "no rows"),
    "not UTF-8": (text("Höhe,y").encode("cp1252"), "--encoding gb18030"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_read_safely_is_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_numbers_are_read_to_the_last_bit(read):
    values = np.random.default_rng(0).normal(size=(12_000, 2)) * [1e-9, 1e9]
    table = read("x,y\n" + "\n".join(f"{a!r},{b!r}" for a, b in values.tolist()))
    np.testing.assert_array_equal(table.values, values)


def test_missing_values_keep_their_rows(read):
    table = read(
        "x,y\n1.5,2\n,\nNaN,3\n4,-inf\n-9999.0,1\nERR,2\n5.5,6\n", missing=["-9999", "err"]
    )
    assert table.complete.tolist() == [True, False, False, False, False, False, True]
    assert table.data.all()
    assert table.values[2, 1] == 3
    assert table.notes == ("Took infinity for a missing cell in row 5.",)


def test_columns_are_matched_despite_case_and_padding(read):
    table = read(
        text("Höhe ,温度,z", "{a},{b},1.5").encode("utf-16"), "温度", "höhe", encoding="utf-16"
    )
    assert table.columns == ("温度", "Höhe")
    np.testing.assert_array_equal(table.values, VALUES[:, ::-1])


@pytest.mark.parametrize(
    ("header", "names"),
    [("", ("column 1", "column 2")), ("0,1", ("0", "1")), ("x,x", ("x", "x (2)"))],
)
def test_odd_headers_lose_no_row(read, header, names):
    table = read(text(header))
    assert table.columns == names
    np.testing.assert_array_equal(table.values, VALUES)


def test_years_are_names_and_a_last_row_without_numbers_is_data(read):
    table = read("shop,2019,2020\nA,1,5\nB,4,2\nAnn Lee,,\n")
    assert (table.columns, table.data.tolist()) == (("2019", "2020"), [True] * 3)


def test_a_stated_decimal_mark_settles_thousands(read):
    content = 'x,y\n"1,234",5\n7,"2,500"\n'
    assert read(content, decimal=".").values.tolist() == [[1234, 5], [7, 2500]]
    assert read(content, decimal=",").values.tolist() == [[1.234, 5], [7, 2.5]]


def test_one_cell_with_both_marks_settles_thousands(read):
    table = read('x,y\n"1,234.5",5\n7.25,"2,500"\n')
    assert table.values.tolist() == [[1234.5, 5], [7.25, 2500]]


@pytest.mark.parametrize("width", [1, 3, 100])
def test_every_measured_column_is_used(read, width):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, width))).add_prefix("c")
    frame.iloc[[0, 7], 0] = frame.iloc[9] = np.nan
    table = read(frame.assign(kind="a").to_csv())
    assert table.unused == {"column 1": "counts the rows", "kind": "not numbers"}
    pd.testing.assert_frame_equal(table.frame(table.data), frame)


def test_a_saved_index_and_unix_times_are_not_measurements(read):
    rng = np.random.default_rng(0)
    rising = rng.integers(1, 9, 30).cumsum()
    frame = pd.DataFrame({"Unnamed: 0": rising, "t": 1.7e9 + 60.125 * rising, "x": rng.random(30)})
    assert read(frame.to_csv(index=False)).columns == ("x",)


def test_a_column_that_starts_with_a_long_dry_spell_is_not_constant(read):
    assert read("rain\n" + "0\n" * 3000 + "2.5\n").columns == ("rain",)


def test_one_column_of_decimal_commas_can_be_vouched_for(read):
    assert read("x\n0,13\n-1,5\n2\n", decimal=",").values.tolist() == [[0.13], [-1.5], [2]]
    assert read("x,y\n0,13\n1,5\n", decimal=",").values.tolist() == [[0, 13], [1, 5]]


def test_dates_and_ids_are_fitted_only_if_named(read):
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2020-01-01", periods=200)
    others = {
        "when": days.strftime("%Y-%m-%d"),
        "d": days.strftime("%Y%m%d"),
        "t": np.sort(rng.integers(1_600_000_000, 1_700_000_000, 200)),
        "elapsed": np.arange(200) / 10,
        "r": rng.permutation(200),
        "customerID": rng.integers(50, size=200),
        "Order No": rng.choice(10**6, 200, replace=False),
        "store": [f"{n:05}" for n in rng.integers(900, size=200)],
        "Month": days.month,
        "class": rng.choice(["1st", "2nd"], 200),
        "same": 1,
        "nothing": "",
    }
    measured = {
        "income": np.sort(rng.choice(np.arange(10_000, 99_999), 200, replace=False)),
        "NO": rng.poisson(9, 200),
        "cigarettes per day": rng.poisson(3, 200),
        "heat index": rng.integers(60, 100, 200),
        "acid": rng.integers(2, size=200),
        "time": rng.exponential(300, 200).round(),
    }
    content = pd.DataFrame(others | measured).to_csv(index=False)
    table = read(content)
    assert (table.columns, list(table.unused)) == (tuple(measured), list(others))
    assert read(content, "r", "d").values[0].tolist() == [others["r"][0], 20200101]
    assert read(content, ignore=["no", "time"]).columns[:2] == ("income", "cigarettes per day")


def test_weights_are_read_beside_the_columns(read):
    content = "x;n\n1,5;3\n2,5;0\n4,5;1,5\n"
    table = read(content, weight="n")
    assert (table.columns, table.weights.tolist()) == (("x",), [3, 0, 1.5])
    for bad in ("-1", ""):
        with pytest.raises(ValueError, match="weight is missing or negative in row 5"):
            read(f"{content}7;{bad}\n", weight="n")


def test_a_later_file_is_read_like_the_first_unless_it_shows_otherwise(read):
    first = read("x\ty\n1,5\t2\n3\t4\n").marks
    assert read("x\ty\n1,234\t2.000\n", "x", "y", like=first).values.tolist() == [[1.234, 2000]]
    assert read("x\ty\n1.25\t2.000\n", "x", "y", like=first).values.tolist() == [[1.25, 2]]
    assert read("x,y\n7.952,2.000\n", "x", "y", like=first).values.tolist() == [[7.952, 2]]


def test_parquet_packed_text_and_standard_input(tmp_path, monkeypatch):
    days = pd.date_range("2024-01-01", periods=10)
    frame = pd.DataFrame({"day": days, "x": VALUES[:, 0], "y": VALUES[:, 1], "tags": [["a"]] * 10})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv.gz")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text().encode())))
    for path in (tmp_path / "a.parquet", tmp_path / "a.csv.gz", "-"):
        np.testing.assert_array_equal(read_table(path).values, VALUES)
    np.testing.assert_array_equal(read_table(tmp_path / "a.parquet", decimal=",").values, VALUES)
    (tmp_path / "b.csv.gz").write_text(text())
    (tmp_path / "b.parquet").write_text(text())
    for name in ("b.csv.gz", "b.parquet"):
        with pytest.raises(ValueError, match=name):
            read_table(tmp_path / name)


def test_a_workbooks_ids_and_times_stay_whole_and_a_hidden_sheet_is_passed_over(tmp_path):
    book = openpyxl.Workbook()
    hidden, shown = book.active, book.create_sheet("Shown")
    hidden.sheet_state, book.active = "hidden", 1
    shown.append(["id", "at", "x", "y"])
    for hour, row in enumerate(VALUES.tolist()):
        hidden.append([9.5, hour / 7])
        shown.append([123456789012345000 + 1000 * hour, datetime.datetime(2024, 1, 1, hour), *row])
    book.save(tmp_path / "data.xlsx")
    table = read_table(tmp_path / "data.xlsx")
    np.testing.assert_array_equal(table.values, VALUES)
    first = table.cells.to_pylist()[0]
    assert (first["id"], first["at"]) == ("123456789012345000", "2024-01-01 00:00:00")


def grouped(kind, where):
    """A table's lines, with totals at the places named, and which of them are data."""
    rng = np.random.default_rng(0)
    draw = {
        "amounts": lambda n: rng.gamma(3, 10, (n, 3)).round(2),
        "counts": lambda n: rng.poisson(6, (n, 3)),
        "unrounded": lambda n: rng.gamma(3, 10, (n, 3)),
        "returns": lambda n: rng.normal(size=(n, 3)).round(3),
    }[kind]

    def summed(parts, level):
        rows = [row for part in parts for row in part]
        total = [(sum(values for values, data in rows if data), False)]
        half = len(rows) // 2
        places = {"above": 0, "amid": half, "below": len(rows)}
        at = places.get(where.get(level))
        return rows if at is None else rows[:at] + total + rows[at:]

    def shop():
        return summed([[(row, True) for row in draw(rng.integers(8, 30))]], "shop")

    rows = summed([summed([shop() for _ in range(3)], "region") for _ in range(3)], "all")
    lines = ["k,{:.3f},{:.3f},{:.3f}".format(*values) for values, _ in rows]
    return "\n".join(["name,a,b,c", *lines]), [data for _, data in rows]


@pytest.mark.parametrize("kind", ["amounts", "counts", "unrounded", "returns"])
@pytest.mark.parametrize(
    "where",
    [
        {"all": "above"},
        {"all": "amid"},
        {"all": "below"},
        {"shop": "below"},
        {"shop": "below", "all": "above"},
        {"shop": "above", "all": "below"},
        {"shop": "below", "region": "below", "all": "below"},
        {"shop": "above", "region": "above", "all": "above"},
    ],
    ids=str,
)
def test_totals_are_found_anywhere_by_arithmetic(read, kind, where):
    content, data = grouped(kind, where)
    assert read(content).data.tolist() == data


def test_a_label_vouches_for_sums_that_could_be_accidents(read):
    groups = np.random.default_rng(0).poisson(2, (6, 5))
    lines = [[*(f"a,{n}" for n in group), f"North total,{group.sum()}"] for group in groups]
    table = read("\n".join(["shop,sold", *np.ravel(lines)]))
    np.testing.assert_array_equal(table.frame()["sold"], groups.ravel())


@pytest.mark.parametrize("width", [1, 2, 5])
def test_rows_that_add_up_by_accident_are_data(width):
    rng = np.random.default_rng(0)
    for rows in (6, 30, 300, 3000) * 5:
        noise = rng.normal(size=(rows, width))
        kinds = [
            noise.round(2),
            rng.poisson(1, noise.shape),
            (np.exp(2 * noise) * (noise > 0.3)).round(1),
            2 ** np.round(noise * 2),
            np.repeat(noise.round(3), 2, axis=0),
            noise.cumsum(axis=0).round(1),
        ]
        for values in kinds:
            assert not find_totals(values.astype(float), pa.table({})).any()


def test_a_stray_separator_far_down_is_reported_by_its_row(read):
    with pytest.raises(ValueError, match="row 60002 has more cells"):
        read("x,y\n" + "1.5,2.5,\n" * 60_000 + "1,5,2,5\n")


def test_a_totals_row_is_not_data(read):
    table = read(text("day,x,y", "d{i},{a},{b}") + "Summe,{},{}\n".format(*VALUES.sum(axis=0)))
    np.testing.assert_array_equal(table.frame(), VALUES)
    assert "row 12" in table.notes[0]


@pytest.mark.parametrize(
    "foot",
    [
        "Total,2492,8.25\nMean,249.2,0.83\n",
        "Average,249,0.8\nMax,1234.5,4.75\nTotal:,2492,8.25\n",
        "Total,2492,8.25\nSource: the meter,,\n",
        "Total,2492,0.83\n",
        "Mittel,249.2,0.83\nSumme,2492,8.25\n",
    ],
)
def test_every_summary_row_at_the_foot_is_left_out(read, foot):
    table = read(text("day,x,y", "d{i},{a},{b}") + foot)
    np.testing.assert_array_equal(table.frame(), VALUES)
    assert "summing up" in table.notes[-1]


@pytest.mark.parametrize(("above", "last"), [("good", "average"), ("a", "total")])
def test_a_grade_is_not_a_summary(read, above, last):
    assert read(text("grade,x,y", above + ",{a},{b}") + f"{last},2.5,3.5\n").data.all()


@pytest.mark.parametrize("header", ["# a b c", "#a b c", "# made by a script today\n# a b c"])
def test_a_comment_mark_does_not_shift_the_names(read, header):
    np.testing.assert_array_equal(read(text(header, "{a} {b} 7.5"), "a", "b").values, VALUES)


def test_a_name_with_a_space_needs_quotes(read):
    with pytest.raises(ValueError, match="put quotes"):
        read(text("Wind speed  Power  Temp", "{a} {b} 7.5"), "Wind", "Power")
    table = read(text('"Wind speed"  Power  Temp', "{a} {b} 7.5"), "Wind speed", "Power")
    np.testing.assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize(
    ("given", "cell", "spell"),
    [
        ("-999,9", "-999,90", comma),
        ("-999.9", "-999,90", comma),
        ("-999,9", "-999.90", str),
        ("1e30", "1.00E+30", str),
    ],
)
def test_missing_numbers_are_compared_as_numbers(read, given, cell, spell):
    table = read(text("x;y", "{a};{b}", spell) + f"{cell};1\n", missing=[given])
    np.testing.assert_array_equal(table.frame(), VALUES)


def test_whole_numbers_without_a_header_can_be_vouched_for(read):
    assert read("0,13\n1,64\n", decimal=".").values.tolist() == [[0, 13], [1, 64]]


@pytest.mark.parametrize("top", ["-,kW,m/s2", "a,b,c\n,1/s,"])
def test_a_row_without_numbers_under_the_header_is_left_out(read, top):
    table = read(text("d,x,y\n" + top, "d{i},{a},{b}"), "x", "y")
    np.testing.assert_array_equal(table.frame(), VALUES)
    assert re.search(r"Left out.*rows? 2", table.notes[0])


@pytest.mark.parametrize(("separator", "mark", "other"), ["\t.,", ";,."])
def test_hundreds_beside_three_decimals_are_ambiguous(read, separator, mark, other):
    content = f"x y\n960 5\n1{mark}038 7\n985 4\n".replace(" ", separator)
    with pytest.raises(ValueError, match=r"'1.038' could have.*--decimal"):
        read(content)
    assert read(content, decimal=other).values[:, 0].tolist() == [960, 1038, 985]
    assert read(content, decimal=mark).values[1, 0] == 1.038
    assert read(content.replace("960", "0").replace("985", "2")).values[1, 0] == 1.038


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Export"], [], ["day", "x", "y"]]:
        sheet.append(row)
    for day, row in enumerate(VALUES.tolist(), 1):
        sheet.append([datetime.date(2024, 1, day), *row])
    path = tmp_path / "data.xlsx"
    book.save(path)
    table = read_table(path)
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.cells["day"][0].as_py() == "2024-01-01"

    sheet["C6"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(ValueError, match="row 6, column 'y': '#DIV/0!'"):
        read_table(path, sheet="Data")


@pytest.mark.parametrize(("typed", "decimal"), [("2,5", ","), ("2,5", None), ("2.5", ".")])
def test_a_workbooks_numbers_are_never_read_as_text(tmp_path, typed, decimal):
    book = openpyxl.Workbook()
    for row in [["x", "y"], [7.952, 960], [1.038, typed], [960, 1.038]]:
        book.active.append(row)
    book.save(tmp_path / "data.xlsx")
    table = read_table(tmp_path / "data.xlsx", decimal=decimal)
    assert table.values.tolist() == [[7.952, 960], [1.038, 2.5], [960, 1.038]]


def test_a_label_column_stays_with_its_rows(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("x,group,y\n1.5,1,2.5\n,2,3.5\n4.5,3,5.5\n")
    with pytest.warns(UserWarning, match="1 of 3 rows"):
        frame = read_columns(path, label="group")
    assert frame.to_dict("list") == {"x": [1.5, 4.5], "y": [2.5, 5.5], "group": ["1", "3"]}


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_BYTES"])
def test_input_beyond_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(sources, limit, 5)
    with pytest.raises(ValueError, match="limit"):
        read(text())


def test_a_column_can_be_picked_from_very_long_lines(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 6000))).add_prefix("c")
    table.to_csv(tmp_path / "wide.csv", index=False)
    found = read_table(tmp_path / "wide.csv", ["c5999"])
    np.testing.assert_array_equal(found.values[:, 0], table["c5999"])
