"""However a file was saved, it gives the same complaints or a message that names the cause."""

import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relief import rules
from relief.ingest.check import scratch_history
from relief.ingest.formats import delimited
from relief.ingest.plan import Plan
from relief.ingest.sources import files
from relief.store.manifest import Request
from tests.support import EXPLAINED, HEADER, ROWS, as_csv, check, relief, write

CLEAN = as_csv()
FRAME = pd.DataFrame(ROWS, columns=HEADER)
TYPED = FRAME.astype({"Date received": "datetime64[s]", "Complaint ID": int})
RECORDS = FRAME.to_dict("records")
EXPECTED = [
    (1, "2024-01-15", "Credit card", "Fees or interest", "relief", "Servicemember", ROWS[0][3]),
    (2, "2024-02-03", "Mortgage", "Closing on a mortgage", "no_relief", "No tag", None),
    (3, "2024-03-20", "Credit card", "Fees or interest", "open", "No tag", ROWS[2][3]),
]


def read(path):
    settings = rules.load_run_rules()
    with scratch_history(Plan(Request(files=[path])), settings) as (con, _):
        return con.sql("""
            SELECT id_number, received::TEXT, product, issue, status, tag_group, narrative
            FROM history JOIN forms USING (form_id) LEFT JOIN narratives USING (text_id) ORDER BY 1
        """).fetchall()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return stream.getvalue()


def workbook():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in [["Complaints"], [], HEADER, *TYPED.to_numpy().tolist()]:
        sheet.append(row)
    book.create_sheet("Empty")
    book.save(stream)
    return stream.getvalue()


SAVINGS = {
    "clean": CLEAN,
    "tabs": as_csv(delimiter="\t"),
    "semicolons": "sep=;\n" + as_csv(delimiter=";"),
    "old Mac line ends": as_csv(lineterminator="\r", quoting=1),
    "title and empty rows": "Complaints, 2024\n\n" + CLEAN + "\n  \n,,,,,,\nEnd of report\n",
    "space after separators": as_csv(quoting=1).replace('","', '", "'),
    "upper case": as_csv([[*row[:4], *map(str.upper, row[4:])] for row in ROWS], [name.upper() for name in HEADER]),
    "None for null": as_csv([[value or "None" for value in row] for row in ROWS]),
    "one value in another case": CLEAN.replace("Credit card", " CREDIT\u00a0CARD", 1),
    "IDs with a point": as_csv([[*row[:-1], f"{row[-1]}.0"] for row in ROWS]),
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(a_csv=as_csv(ROWS[:1]), b_csv=as_csv(ROWS[1:]), readme_txt="Hello"),
    "xlsx": workbook(),
    "zipped xlsx": zipped(a_xlsx=workbook()),
    "parquet": TYPED.to_parquet(),
    "JSON Lines": "\n".join(json.dumps({k: v for k, v in record.items() if v}) for record in RECORDS[::-1]),
    "JSON array": json.dumps(RECORDS, indent=1),
    "API JSON": json.dumps({"hits": {"hits": [{"_source": record} for record in RECORDS]}}),
}


@pytest.fixture(params=["small", "large"])
def either_reader(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(delimited, "LARGE_BYTES", 0)


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_gives_the_same_complaints(saving, tmp_path, either_reader):
    assert read(write(tmp_path / "it's [1].dat", SAVINGS[saving])) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (as_csv([]), "no complaints"),
        ("name,age\nA,3\n", "no column for 'Date received'"),
        (CLEAN.replace("Issue", "Topic"), "no column for 'Issue'"),
        (CLEAN.replace("Tags", "Product"), "two columns"),
        (CLEAN[: CLEAN.index("twice")], "cut off"),
        (CLEAN[:-18], "row 4"),
        (CLEAN.replace("Closing on", "Closing, on"), "row 3: 8 values"),
        ("<!doctype html><html>", "web page"),
        (gzip.compress(CLEAN.encode())[:-20], "cut off"),
        (SAVINGS["zip"][:-30], "cut off"),
        (SAVINGS["xlsx"][:-300], "cut off"),
        (SAVINGS["parquet"][:-30], "cut off"),
        (SAVINGS["JSON Lines"][:-9], "line 3"),
        (zipped(a_csv_gz=gzip.compress(CLEAN.encode())), "Unzip it first"),
        (bytes(range(256)) * 9, "not a table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused_with_their_cause(content, cause, tmp_path, either_reader):
    assert cause in relief("check", write(tmp_path / "bad.csv", content), fails=True)


@pytest.mark.parametrize("pack", [lambda text: zipped(a_csv=text), lambda text: gzip.compress(text.encode())])
def test_unpacking_stops_at_the_limit(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 50_000)
    assert "past the limit" in relief("check", write(tmp_path / "big", pack(as_csv(ROWS * 3000))), fails=True)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("sampled", [True, False])
def test_a_late_accent_is_read_or_else_refused_but_never_garbled(encoding, sampled, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ENCODING_SAMPLE_BYTES", 2**28 if sampled else 1000)
    rows = [[*ROWS[1][:-1], number] for number in range(2, 6000)]
    path = write(tmp_path / "a.csv", as_csv([*rows, ROWS[0]]).encode(encoding))
    if sampled or encoding == "utf-8":
        assert read(path)[0] == EXPECTED[0]
    else:
        assert "Save it as CSV (UTF-8)" in relief("check", path, fails=True)


def test_set_aside_rows_have_their_spreadsheet_numbers(tmp_path, either_reader):
    rows = [ROWS[0], [], ["soon", *ROWS[1][1:]], ["", *ROWS[1][1:]], ROWS[2], ROWS[2]]
    found = check(write(tmp_path / "a.csv", "Title\n" + as_csv(rows)))
    assert {entry["reason"]: entry["rows"] for entry in found["left_out"]} == {
        "empty row": [4],
        "date received cannot be read": [5],
        "no date received": [6],
        "duplicate": [8],
    }
    assert (found["read"], found["complaints"], found["duplicates"], found["set_aside"]) == (6, 2, 1, 3)


def test_the_fast_reader_hands_over_without_losing_a_row(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 4096)
    rows = [[*ROWS[0][:-1], number] for number in range(1, 2001)]
    found = read(write(tmp_path / "a.csv", as_csv([*rows[:1500], ["A note"], *rows[1500:]])))
    assert [(row[0], row[-1]) for row in found] == [(number, ROWS[0][3]) for number in range(1, 2001)]


@given(st.lists(st.text('ab ,;"\n\r\t$é\\', max_size=30).map("Text{}".format), min_size=1, max_size=20))
def test_narratives_survive_intact(tmp_path, either_reader, texts):
    rows = [["2024-01-15", "Card", "Fees", text, "", EXPLAINED, number] for number, text in enumerate(texts, 1)]
    assert [row[-1] for row in read(write(tmp_path / "a.csv", as_csv(rows)))] == texts


def test_a_folder_is_read_without_its_clutter_and_check_stores_nothing(tmp_path, home):
    for name, content in {"a.csv": CLEAN, "copy.csv": CLEAN, "~$a.xlsx": "lock", "notes.txt": "x"}.items():
        write(tmp_path / name, content)
    found = check(tmp_path)
    assert found["complaints"] == 3
    assert "copy.csv is identical to a file already read" in found["notes"][0]
    assert not home.exists()


@pytest.mark.parametrize("later", ['A 55" TV', '"Free" it was not'])
@pytest.mark.parametrize("column", ["Narrative", "Not one of ours"])
def test_a_stray_quotation_mark_never_swallows_rows(column, later, tmp_path, either_reader):
    texts = ["Fine", '"Free checking', "Fine", later, "Fine"]
    lines = [f"Date received\tProduct\t{column}\tIssue\tResponse"]
    lines += [f"2024-01-15\tCard\t{text}\tFees\t{EXPLAINED}" for text in texts]
    assert "row 3: " in relief("check", write(tmp_path / "a.tsv", "\n".join(lines)), fails=True)


def test_a_large_well_quoted_file_stays_with_the_fast_reader(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 1000)
    monkeypatch.delattr(delimited._Table, "exact")
    rows = [[*ROWS[0][:-1], number] for number in range(1, 501)]
    assert len(read(write(tmp_path / "a.csv", as_csv(rows, quoting=1).encode("utf-8-sig")))) == len(rows)


def test_a_txt_in_a_folder_is_read_if_it_holds_complaints_and_named_if_not(tmp_path):
    for name, content in {"a.csv": as_csv(ROWS[:1]), "b.txt": as_csv(ROWS[1:], delimiter="\t"), "c.txt": "Hi"}.items():
        write(tmp_path / name, content)
    found = check(tmp_path)
    assert (found["complaints"], found["notes"][0][:18]) == (3, "c.txt was not read")
    assert "no column for" in relief("check", tmp_path / "c.txt", fails=True)


def test_no_sheet_of_complaints_is_dropped_in_silence(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME.to_excel(book, sheet_name="One", index=False)
        FRAME.to_excel(book, sheet_name="Two", index=False, header=False)
    assert "a.xlsx (Two) was not read: its 3 rows" in relief("check", tmp_path / "a.xlsx")
    with pd.ExcelWriter(tmp_path / "a.xlsx", mode="a") as book:
        FRAME.rename(columns={"Date received": "Date"}).to_excel(book, sheet_name="Three", index=False)
    assert "(Three) has no column for 'Date received'" in relief("check", tmp_path / "a.xlsx", fails=True)


def test_real_files_match_their_independent_counts(real_data):
    for expected in pd.read_csv(real_data / "expected.tsv", sep="\t").to_dict("records"):
        found = check(real_data / expected.pop("file"))
        assert {key: found[key] for key in expected} == expected
