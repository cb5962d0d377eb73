import random

import pytest
from xxhash import xxh3_64_intdigest

from firstcopy.kernels.strings import ByteStrings, Strings

TEXTS = [None, "", "é", *("x" * size for size in (31, 32, 255, 256, 65535, 65536)), "東京"]


@pytest.mark.parametrize(
    ("kind", "items"),
    [(Strings, TEXTS), (ByteStrings, [None if one is None else one.encode() for one in TEXTS])],
)
def test_a_column_acts_as_its_list(kind, items):
    rng = random.Random(0)
    for _ in range(50):
        indexes = rng.choices(range(len(items)), k=rng.randrange(8))
        column, expected = kind.of(items).take(indexes), [items[at] for at in indexes]
        changes = {at: rng.choice(items) for at in range(len(indexes)) if rng.random() < 0.3}
        column = column.with_items(changes)[1:]
        expected = [changes.get(at, item) for at, item in enumerate(expected)][1:]
        encoded = [item.encode() if isinstance(item, str) else item or b"" for item in expected]

        assert [column[at] for at in range(len(column))] == expected
        assert column.tolist() == expected
        assert column.without_empty().tolist() == [item or None for item in expected]
        assert column.joined(b"\r\n").tobytes() == b"".join(item + b"\r\n" for item in encoded)
        assert column.hashes().tolist() == list(map(xxh3_64_intdigest, encoded))
