import io
import json

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.recipes import Recipe
from tests.support.words import word


def words(name, count):
    return " ".join(word(f"{name}x{n}") for n in range(count))


def test_training_data(s3, tmp_path):
    questions = [words(f"q{n}", 20) for n in range(10)] + ["Who wrote it?"]
    lines = (json.dumps({"id": f"q{n}", "question": one}) for n, one in enumerate(questions))
    (tmp_path / "bench.jsonl").write_text("\n".join(lines))
    texts = [words(n, 100) for n in range(300)]
    for n in range(15):  # the longer copy comes later
        texts[200 + n] = f"{texts[n]} {words('more', 5)}"
    for n in range(10):
        texts[100 + n] += " " + words(f"q{n}", 13 if n < 5 else 12)
    rows, shards = [{"id": n, "text": text} for n, text in enumerate(texts)], range(0, 300, 100)
    for first in shards:
        pq.write_table(pa.Table.from_pylist(rows[first : first + 100]), shard := io.BytesIO())
        s3.put(f"train/{first}.parquet", shard.getvalue())

    with Recipe("training-data", tmp_path, {"s3://corpus": s3}, skip=["pip install"]) as recipe:
        recipe.run_rest()

    def rows_in(folder):
        assert s3.names(folder) == [*(f"{first}.parquet" for first in shards), "_SUCCESS"]
        parts = (pq.read_table(io.BytesIO(s3.get(f"{folder}{first}.parquet"))) for first in shards)
        return pa.concat_tables(parts).to_pylist()

    kept = rows[15:100] + rows[105:]
    assert rows_in("clean/") == [row | {"cluster": str(row["id"])} for row in kept]
    removed = rows_in("removed/")
    assert [(row["id"], row["cluster"]) for row in removed[:15]] == [
        (n, str(200 + n)) for n in range(15)
    ]
    assert [(row["lineage_original_id"], row["lineage_passage"]) for row in removed[15:]] == [
        (f"q{n}", words(f"q{n}", 13)) for n in range(5)
    ]
