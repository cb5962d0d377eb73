"""CSV and TSV as people's programs save them."""

import csv
import io
import json
import random

import pytest

from firstcopy.files.formats.reading import Reading
from firstcopy.files.places import place_at
from firstcopy.files.reader import InputError, InputFile
from tests.events.helpers import COPY, OTHER, STORY
from tests.files.helpers import content, entries, firstcopy, line, run, save
from tests.files.tables import read


def rows_of(text, name="in.csv", **options):
    saved = save(text if isinstance(text, bytes) else text.encode(), name)
    batches = InputFile(place_at(saved), Reading(fields=["text", "content", "title"], **options))
    return [json.loads(row.value) for batch in batches for row in batch]


@pytest.mark.parametrize(
    "text",
    [
        'id,text\n1,"a, b"\n2,c',
        "\ufeffid;text\r\n1;a, b\r\n2;c\r\n",
        "id\ttext\r1\ta, b\r2\tc\r",
        "id|text\n1|a, b\n2|c\n",
        "sep=;\nid;text\n1;a, b\n2;c\n",
        'Export of March, week 2;\nContent;\n;\n"id";"text"\n1;a, b\n;\n\n2;c\n ; \n',
        ' id , text \n1,"a, b",,\n2,c\n',
        '\ufeffid,text\n1,"a, b"\n\ufeffid,text\n2,c\n',
    ],
)
def test_however_it_was_saved_it_has_the_same_rows(text):
    assert rows_of(text) == [{"id": "1", "text": "a, b"}, {"id": "2", "text": "c"}]


def test_a_file_without_an_ending_is_known_by_its_fields_in_any_language():
    saved = save(f"Nr;Inhalt\n1;{STORY}\n2;{COPY}\n".encode(), "export")
    run(saved, "--text", "Inhalt")
    assert entries("duplicates")[0]["event"] == {"Nr": "2", "Inhalt": COPY}


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("text\nnews; title\n", ["news; title"]),
        ('text,n\n"say \\"hi\\", C:\\\\ and C:\\d",1\n', ['say "hi", C:\\ and C:\\d']),
        ('n,text\n1,"ends \\"so\\""\n2,"b, c"\n', ['ends "so"', "b, c"]),
        ('text,n\n"C:\\",1\n5" nail,2\n', ["C:\\", '5" nail']),
        ('n\ttext\n1\t"Hi," she said\n2\t"Open\n3\tlast\n', ['"Hi," she said', '"Open', "last"]),
        ("n,text,more\n1,short\n2", ["short", ""]),
    ],
)
def test_other_ways_to_quote(text, cells):
    assert [row["text"] for row in rows_of(text)] == cells


@pytest.mark.parametrize("seed", range(20))
def test_whatever_the_csv_module_writes_is_read_back(seed):
    rng = random.Random(seed)
    pieces = ['"', ",", ";", "\t", "\n", "\r\n", "\r", "\\", "é", " ", "a", "text", "\u2028"]
    rows = [{"n": str(n), "text": "".join(rng.choices(pieces, k=6))} for n in range(40)]
    out = csv.DictWriter(buffer := io.StringIO(), rows[0], delimiter=rng.choice(",;\t|"))
    out.writeheader()
    out.writerows(rows)
    assert rows_of(buffer.getvalue(), block_bytes=rng.choice([1, 7, 4096])) == rows


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,text\n1,a, b\n", 'header has 2 cells, but line 2 has 3. Put quotes .* ","'),
        ('id,text\n1,"a\nb"\n2,"c" d\n', "line 4 has a stray quote"),
        ('id,text\n1,"a\n2,b\n', "a quote on line 2 is never closed"),
        ("id,text,n\n1,a,1\n2,b", "cut short"),
        ("1,Ferries\n2,Trains\n", "no header names any of text, content, title; line 1 has 1, F"),
        ("text,text\na,b\n", "two columns named text"),
        (b"id,text\n1,a\n2,caf\xe9\n", "line 3 is not UTF-8"),
        ("id\ttext\n".encode("utf-16"), "Save it as UTF-8"),
        ('id,text\n1,"' + "a\n" * 2**20, "line 2 does not end within"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_what_cannot_be_read_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        rows_of(text, max_size=100)


def test_clean_is_the_input_without_some_rows():
    top = '\ufeffMarch;;\r\n\r\n"id";text;\r\n'
    rows = [f'1;"{STORY}\nMore";1,5\r\n', f"2;{COPY};\r\n", f'"3";{OTHER};x']
    saved = save((top + "".join(rows)).encode(), "in.csv")
    run(saved, "--clean", "clean.csv", "--duplicates", "copies.csv")
    assert content("clean.csv").decode() == top + rows[0] + rows[2] + "\r\n"
    header, row, _ = content("copies.csv").decode().split("\r\n")
    assert header.startswith("\ufeffid;text;column 3;lineage_source;")
    assert row.startswith(f"2;{COPY};;in.csv:6;")


def test_files_with_other_columns_are_written_with_all():
    one, two = f"id,text\n1,{OTHER}\n", f"text;site\n{STORY};a,b\n"
    run(
        save(one.replace(OTHER, "Hi").encode(), "a.csv"),
        save(two.encode(), "b"),
        "--clean",
        "c.tsv",
    )
    assert content("c.tsv").decode() == f"id\ttext\tsite\n1\tHi\t\n\t{STORY}\ta,b\n"


def test_a_header_in_capitals_names_the_same_fields_and_stays_so():
    saved = save(f"ID;Title;TEXT\n1;Ferries;{STORY}\n2;Ferries;{COPY}\n".encode(), "in.csv")
    arguments = saved, "--clean", "clean.tsv", "--duplicates", "copies.csv"
    firstcopy("file", *arguments)
    assert content("clean.tsv").decode() == f"ID\tTitle\tTEXT\n1\tFerries\t{STORY}\n"
    assert firstcopy("release", "2", *arguments).exit_code == 0
    assert content("copies.csv").startswith(b"ID;Title;TEXT;lineage_source;")
    assert firstcopy("audit", *arguments).exit_code == 0


def test_a_header_with_other_names_is_listed():
    result = run(save(b"Export\nKey;Article\n1;Late, again\n", "in.csv"))
    assert "line 2 has Key, Article. Set --text, or add a header." in result.stderr
    run(save(f"Export\nKey;Article\n1;{STORY}\n2;{COPY}\n".encode(), "in.csv"), "--text", "Article")
    assert entries("duplicates")[0]["event"] == {"Key": "2", "Article": COPY}


def test_the_cells_that_we_add_are_never_formulas():
    names = ["=1+1", "@A1", "+A1", " -A1", "'=1+1", "-7"]
    escaped = [f"'{name}" for name in names[:-1]] + ["-7"]
    source = save(b"".join(line(id=name, text=STORY) for name in names) + b"=A1\n", "=in")
    outputs = "--clean", "c.csv", "--duplicates", "d.tsv", "--dead-letter", "x.csv"
    arguments = source, *outputs, "--lineage", "l.csv"
    assert firstcopy("file", *arguments).exit_code == 0
    assert [row["id"] for row in read("l.csv")] == [*escaped, "'=in:7"]
    assert [(row["id"], row["lineage_id"]) for row in read("d.tsv")] == list(
        zip(names, escaped, strict=True)
    )[1:]
    assert [(row["source"], row["event"]) for row in read("x.csv")] == [("'=in:7", "'=A1")]
    firstcopy("pairs", source, "--output", "pairs.csv")
    assert {row[side] for row in read("pairs.csv") for side in ("id", "other_id")} == set(escaped)

    assert firstcopy("release", "'=1+1", source, *outputs).exit_code == 0
    assert [row["id"] for row in read("c.csv")] == ["=1+1", "'=1+1"]
    assert firstcopy("audit", source, *outputs).exit_code == 0
