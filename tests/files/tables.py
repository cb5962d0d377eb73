"""One list of events in every format, written and read by other code than firstcopy's."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.events.helpers import COPY, OTHER, STORY

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKERS = {".gz": gzip, ".zst": zstd, ".xz": lzma, ".bz2": bz2}
AWKWARD = f'"Déjà vu", he said;\r\nit\'s\tC:\\new | {OTHER}\n'
EVENTS = [
    {"id": "007", "text": STORY, "views": 3},
    {"id": "b", "text": COPY, "views": None},
    {"id": "c", "text": AWKWARD, "views": 2**60},
    {"id": "d", "text": AWKWARD, "views": 0},
    {"id": "e", "text": None, "views": 5},
]
KEPT, SET_ASIDE = ["007", "c", "e"], ["b", "d"]


def _split(name):
    path = Path(name)
    packer = PACKERS.get(path.suffix)
    return packer, (path.with_suffix("") if packer else path).suffix


def write(name, events=EVENTS):
    packer, kind = _split(name)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if kind == ".parquet":
        pq.write_table(pa.Table.from_pylist(events), name, row_group_size=2)
        return name
    if kind in (".arrow", ".arrows"):
        return write_arrow(name, pa.Table.from_pylist(events), is_stream=kind == ".arrows")
    if kind == ".json":
        text = json.dumps(events, indent=2)
    elif kind == ".jsonl":
        text = "".join(json.dumps(event) + "\n" for event in events)
    else:
        out = csv.DictWriter(buffer := io.StringIO(), events[0], dialect=_dialect(kind))
        out.writeheader()
        out.writerows(events)
        text = buffer.getvalue()
    Path(name).write_bytes(packer.compress(text.encode()) if packer else text.encode())
    return name


def write_arrow(name, table, is_stream, rows=2):
    with (pa.ipc.new_stream if is_stream else pa.ipc.new_file)(name, table.schema) as writer:
        writer.write_table(table, rows)
    return name


def read(name):
    packer, kind = _split(name)
    if kind == ".parquet":
        return pq.read_table(name).to_pylist()
    data = (packer.decompress if packer else bytes)(Path(name).read_bytes())
    if kind in (".arrow", ".arrows"):
        reader = pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream
        return reader(data).read_all().to_pylist()
    text = data.decode()
    if kind in (".csv", ".tsv"):
        return list(csv.DictReader(io.StringIO(text, newline=""), dialect=_dialect(kind)))
    return json.loads(text) if text[:1] == "[" else list(map(json.loads, text.splitlines()))


def ids(name):
    return [row.get("event", row)["id"] for row in read(name)]


def _dialect(kind):
    return "excel-tab" if kind == ".tsv" else "excel"
