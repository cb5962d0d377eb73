"""Drives every signing kernel with awkward input: `python -m tests.signing.fuzz ROUNDS`."""

import random
import sys

from firstcopy.matching.boilerplate import only_boilerplate
from firstcopy.signing.bands import Banding, band_keys
from tests.signing.twins import awkward_text, sign


def fuzz(seed):
    rng = random.Random(seed)
    pieces = [awkward_text(rng, rng.choice([2, 6, 150])) for _ in range(5)] + ["", "5 million"]
    events = [
        (rng.choice(pieces), "".join(rng.choices(pieces, k=rng.randrange(4))))
        for _ in range(rng.randrange(6))
    ]
    shingled = sign(
        *events,
        shingle=f"{rng.choice(['word', 'char'])}:{rng.choice([1, 3, 32])}",
        ignore=rng.sample(["the", "10 -3", "東京", "!", "ก"], rng.randrange(3)),
        ignore_pattern=rng.sample([r"\d+", r"^.", r"(?s).*"], rng.choice([0, 0, 1])),
    )
    band_keys(shingled.shingles, shingled.bounds, Banding.for_threshold(rng.choice([0.5, 1])))
    kept = 0
    for other, outline in enumerate(shingled.outlines):
        stored = shingled.shingles[shingled.bounds[other] : shingled.bounds[other + 1]].tobytes()
        verdicts = [only_boilerplate(shingled, n, stored, outline) for n in range(len(events))]
        assert not verdicts[other], f"seed {seed}: an event is no copy of itself"
        kept += sum(verdicts)
    return kept


if __name__ == "__main__":
    print(sum(fuzz(seed) for seed in range(int(sys.argv[1]))))
