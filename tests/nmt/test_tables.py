import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt.errors import UserError
from nmt.tables import Row, read_table

ROWS = [["en", "fr"], ["Yes, please", "Oui; merci"], ['a "b"', "été"]]


def table(tmp_path, text, name="table.csv", encoding="utf-8"):
    path = tmp_path / name
    path.write_bytes(text.encode(encoding))
    return list(read_table(path))


@pytest.mark.parametrize(
    "text",
    [
        'en,fr\n"Yes, please",Oui; merci\n"a ""b""",été\n',
        'en;fr\r\nYes, please;"Oui; merci"\r\n"a ""b""";été',
        'en,fr\r"Yes, please",Oui; merci\r"a ""b""",été\r',
        'sep=|\nen|fr\nYes, please|Oui; merci\n"a ""b"""|été\n',
        '\ufeffTerms,\n,\nen,fr\n\n"Yes, please", Oui; merci\n,\n"a ""b""",été\n',
        'Terms, 2024\n\nen\tfr\nYes, please\tOui; merci\na "b"\tété\n',
        'en\tfr\n"Yes, please"\tOui; merci\n"a ""b"""\tété\n',
        '"en"\t"fr"\n"Yes, please"\t"Oui; merci"\n"a ""b"""\t"été"\n',
    ],
)
def test_every_way_of_saving_a_table_gives_the_same_cells(tmp_path, text):
    assert [row.cells for row in table(tmp_path, text)] == ROWS


def test_rows_know_the_line_they_start_on(tmp_path):
    rows = table(tmp_path, 'Title\n\na,"b\nc"\n\nd,e\n', encoding="utf-16")
    assert rows == [Row(3, ["a", "b\nc"]), Row(6, ["d", "e"])]


@pytest.mark.parametrize(
    "text",
    ['"Stop\tHalte\nnow"\tmaintenant\n', '"Hi"\t"Salut"\nbye\tadieu\n', 'a\t"b\nc\td\n'],
)
def test_quotes_in_plain_tsv_are_text_and_swallow_no_line(tmp_path, text):
    expected = [line.split("\t") for line in text.splitlines()]
    assert [row.cells for row in table(tmp_path, text, "table.tsv")] == expected


def test_a_single_column_is_not_mistaken_for_a_title(tmp_path):
    assert table(tmp_path, "a\nb\n") == [Row(1, ["a"]), Row(2, ["b"])]


@pytest.mark.parametrize(
    ("text", "message"), [('a,b\nc,"d\ne,f\n', "line 2.*quotation"), ("a,b;c\nd;e,f\n", "sep=")]
)
def test_an_unreadable_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        table(tmp_path, text)


cells = st.text('ab",; \n\u2028é', max_size=6).map("x{}y".format) | st.just('"q"')


@settings(derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.lists(cells, min_size=2, max_size=2), max_size=5),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, delimiter, quoting):
    path, rows = tmp_path_factory.getbasetemp() / "written.csv", [["en", "fr"], *rows]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert [row.cells for row in read_table(path)] == rows


def test_tabs_inside_quoted_cells_do_not_make_a_csv_file_tab_separated(tmp_path):
    assert table(tmp_path, '"a\tb","c"\n"d\te",f\n') == [
        Row(1, ["a\tb", "c"]),
        Row(2, ["d\te", "f"]),
    ]
