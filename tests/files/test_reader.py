import gzip
import json
import random
import tracemalloc

import pytest

from firstcopy.files.formats.compression import BY_NAME
from firstcopy.files.formats.reading import Reading
from firstcopy.files.places import place_at
from firstcopy.files.reader import InputError, InputFile

BOM = b"\xef\xbb\xbf"


def lines_of(tmp_path, content, **options):
    path = tmp_path / "in"
    path.write_bytes(content)
    return [line for batch in InputFile(place_at(str(path)), Reading(**options)) for line in batch]


def test_endings_marks_and_blank_lines_are_no_part_of_a_value(tmp_path):
    lines = lines_of(tmp_path, BOM + b"{1}\r\n\n \t\r\n" + BOM + b"{2}\n{\r3}")
    assert [(line.offset, line.value, line.ending) for line in lines] == [
        (1, b"{1}", b"\r\n"),
        (4, b"{2}", b"\n"),
        (5, b"{\r3}", b"\n"),
    ]
    assert lines[0].source == f"{tmp_path}/in:1"


@pytest.mark.parametrize("content", [b"", b"\n", BOM, gzip.compress(b"", mtime=0)])
def test_an_empty_file(tmp_path, content):
    assert lines_of(tmp_path, content) == []


@pytest.mark.parametrize("block", [1, 7, 100, 4096])
@pytest.mark.parametrize("compression", [None, *BY_NAME])
def test_lines_do_not_depend_on_where_blocks_end(tmp_path, block, compression):
    rng = random.Random(block)
    values = [b"%d" % n * rng.randrange(1, 40) for n in range(60)]
    content = b"\r\n".join(values)
    if compression:  # two members, as `cat a.gz b.gz` makes, padded as on a tape
        compress = BY_NAME[compression].compress
        content = compress(content[:999]) + compress(content[999:]) + bytes(20)
    assert [line.value for line in lines_of(tmp_path, content, block_bytes=block)] == values


def test_batches_are_bounded(tmp_path):
    path = tmp_path / "in"
    path.write_bytes(gzip.compress(b"{}\n" * 9000 + (b"x" * 99_999 + b"\n") * 100, 1))
    batches = list(InputFile(place_at(str(path)), Reading()))
    assert [line.offset for batch in batches for line in batch] == list(range(1, 9101))
    assert max(map(len, batches)) == 4000
    assert max(sum(len(line.value) for line in batch) for batch in batches) < 4 * 2**20


@pytest.mark.parametrize("filler", [b"x", b" "])
def test_a_giant_line_is_never_held_whole(tmp_path, filler):
    content = (
        gzip.compress(b"{1}\n", mtime=0)
        + gzip.compress(filler * 2**20) * 100
        + gzip.compress(b"\n{3}", mtime=0)
    )
    tracemalloc.start()
    try:
        first, giant, last = lines_of(tmp_path, content, max_size=1000)
        assert tracemalloc.get_traced_memory()[1] < 16 * 2**20
    finally:
        tracemalloc.stop()
    assert (first.value, last.value, last.offset) == (b"{1}", b"{3}", 3)
    assert len(giant.value) > 1000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"{}\n" * 100, mtime=0)[:-3], "cut short"),
        (gzip.compress(b"{}\n" * 100, mtime=0)[:-8] + bytes(8), "damaged"),
        (gzip.compress(b"{}\n", mtime=0) + b"{}\n", "damaged"),
        (json.dumps({"text": "a"}).encode("utf-16"), "Save it as UTF-8"),
        (b"PK\x03\x04...", "a zip file or a workbook"),
        *[
            (one.compress(b"{}\n" * 100)[:-3], f"{one.name} data is cut")
            for one in BY_NAME.values()
        ],
        *[
            (one.compress(b"{}\n") + b"{}\n" * 9, f"{one.name} data is dam")
            for one in BY_NAME.values()
        ],
    ],
)
def test_a_file_that_cannot_be_read_to_its_end_says_why(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        lines_of(tmp_path, content)
