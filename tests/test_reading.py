"""Files as people save them give the clean file's numbers, or a message that names the cause."""

import datetime
import re

import numpy as np
import openpyxl
import pytest

from copulavb.files import limits
from copulavb.files.reading import read_columns, read_table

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
    "exponents": text(spell="{:.6E}".format),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_variant_reads_as_the_clean_file(read, content):
    table = read(content)
    assert table.columns == ("x", "y")
    np.testing.assert_array_equal(table.values, VALUES)


REFUSED = {
    "word": (text() + "\nabout 3,1\n", r"row 13, column 'x': 'about 3' is not a number"),
    "word in the first row": (text("x,y\n?,1"), r"row 2, column 'x'"),
    "accountant's minus": (text("x,y\n(1.5),(2.5)"), r"row 2, column 'x': '\(1.5\)'"),
    "one decimal comma": (text() + '1,"1,234"\n', r"row 12, column 'y'.*--decimal"),
    "thousands or decimals": ('x,y\n"1,234",5\n7,"2,500"\n', "decimal mark or a thousands"),
    "stray separator": (text() + "1,5,2,5\n", "row 12 has more cells than the header"),
    "open quote": (text() + '"1,2\n3,4\n', "quote is left open"),
    "ditto marks": (text("n,x,y", '",{a},{b}'), "joins several rows"),
    "a quote closed by inches": (text('n,x,y\n"a,1,2\n5",3,4', "a,{a},{b}"), "joins several"),
    "three columns": (text("x,y,z", "{a},{b},{a}"), "--columns, from 'x', 'y', 'z'"),
    "an id is no measurement": (text("id,x,y", "{i},{a},{b} kW"), "'y' holds '-2.25 kW'"),
    "units row": (text("x,y\nkW,hPa"), "rows 1 and 2 could both be the header"),
    "one column": (text("x", "{a}"), "two columns of measurements are needed"),
    "a name with a space": (text("x y z", "{a} {b}"), "row 1, has more words"),
    "a gap among spaces": (text("x y", "{a} {b}") + "  1.5\n", "row 12 has too few cells"),
    "percentages": (text("t,x,y", "{i}00,{a},{b}%"), "from 't', 'x', 'y'; 'y' holds '-2.25%'"),
    "currency": (text("t,x,y", "{i}00,{a},EUR {b}"), "'y' holds 'EUR -2.25'"),
    "mostly errors": (text("t,x,y", "{i}00,{a},ERR") + "7,1,2\n", "'y' holds 'ERR'"),
    "one column of decimal commas": ("0,13\n-0,64\n2\nNA\n", "comma in '0,13' could be"),
    "the same with a name": ("x\n0,13\n0,64\n", "comma in '0,13' could be"),
    "decimal commas among spaces": ("x y\n0,13 1,5\n0,64 2,5\n", "could be a decimal mark"),
    "empty": ("", "no rows"),
    "header only": ("x,y\n", "no rows"),
    "not UTF-8": (text("Höhe,y").encode("cp1252"), "--encoding"),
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
    assert "5 of 7 rows" in table.notes[0]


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


def test_a_stated_decimal_mark_settles_thousands(read):
    content = 'x,y\n"1,234",5\n7,"2,500"\n'
    assert read(content, decimal=".").values.tolist() == [[1234, 5], [7, 2500]]
    assert read(content, decimal=",").values.tolist() == [[1.234, 5], [7, 2.5]]


def test_one_cell_with_both_marks_settles_thousands(read):
    table = read('x,y\n"1,234.5",5\n7.25,"2,500"\n')
    assert table.values.tolist() == [[1234.5, 5], [7.25, 2500]]


def test_an_id_taken_as_a_measurement_is_pointed_out(read):
    assert "'id' rises by one" in read(text("id,x", "{i},{a}")).notes[0]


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


@pytest.mark.parametrize(
    ("above", "last", "noted"),
    [("good", "average", 1), ("average", "average", 0), ("a", "total", 1)],
)
def test_a_grade_is_not_a_summary(read, above, last, noted):
    table = read(text("grade,x,y", above + ",{a},{b}") + f"{last},2.5,3.5\n")
    assert table.complete.all()
    assert len(table.notes) == noted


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
    assert read("0,13\n0,64\n", decimal=".").values.tolist() == [[0, 13], [0, 64]]


@pytest.mark.parametrize(
    ("top", "columns"), [("site,NA,NA", ()), ("-,kW,m/s2", "xy"), ("a,b,c\n,1/s,", "xy")]
)
def test_a_row_without_numbers_under_the_header_is_left_out(read, top, columns):
    table = read(text("d,x,y\n" + top, "d{i},{a},{b}"), *columns)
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
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(ValueError, match="limit"):
        read(text())
