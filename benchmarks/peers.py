"""The in-memory libraries, doing the job of `firstcopy file` as fast as their interfaces allow.

    python -m benchmarks.peers PEER IN.jsonl CLEAN.jsonl DUPLICATES.jsonl

Each keeps the first copy and names an original for the rest, at 0.7 over word 3-grams, or for
SimHash within 3 bits of 64. Those that need shingles from Python get the cheapest: lower case,
split at spaces.
"""

import sys
from itertools import islice
from pathlib import Path

import msgspec

THRESHOLD = 0.7
BATCH = 4000


class Story(msgspec.Struct, gc=False):
    id: str
    text: str
    title: str = ""


def shingles(text):
    words = text.lower().split()
    return list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or [" ".join(words)]


def gaoya():
    """Signs on all cores: inserts a batch, queries it, and takes the duplicates out again."""
    from gaoya.minhash import MinHashStringIndex

    index = MinHashStringIndex(32, THRESHOLD, 20, 5, None, "word", True, (3, 3), "smallvec")

    def judge(numbers, texts):
        index.par_bulk_insert_docs(list(numbers), texts)
        originals = {}
        for number, similar in zip(numbers, index.par_bulk_query(texts, True), strict=True):
            for other, _ in similar:
                if other < number and other not in originals:
                    originals[number] = other
                    index.remove(number)
                    break
        return originals

    return judge


def simhash():
    """gaoya's, on all cores. Its index cannot take duplicates out, so they are passed over."""
    from gaoya.simhash import SimHashStringIndex

    index, aside = SimHashStringIndex(64, 6, 3, "word", True, (3, 3)).index, set()

    def judge(numbers, texts):
        index.par_bulk_insert_docs(list(numbers), texts)
        originals = {}
        for number, similar in zip(numbers, index.par_bulk_query(texts), strict=True):
            if earlier := [other for other in similar if other < number and other not in aside]:
                originals[number] = min(earlier)
                aside.add(number)
        return originals

    return judge


def rensa():
    from rensa import RMinHash, RMinHashDeduplicator

    index = RMinHashDeduplicator(THRESHOLD, 128, use_lsh=True, num_bands=16)

    def judge(numbers, texts):
        sketches = RMinHash.from_token_sets(map(shingles, texts), 128, 42)
        kept = index.add_pairs(zip(map(str, numbers), sketches, strict=True))
        return {
            number: min(map(int, index.get_duplicates(sketch)))
            for number, sketch, is_kept in zip(numbers, sketches, kept, strict=True)
            if not is_kept
        }

    return judge


def datasketch():
    from datasketch import MinHash, MinHashLSH

    index, blank, kept = MinHashLSH(num_perm=128, params=(20, 5)), MinHash(128), {}

    def judge(numbers, texts):
        originals = {}
        for number, text in zip(numbers, texts, strict=True):
            sketch = blank.copy()
            sketch.update_batch(list(map(str.encode, shingles(text))))
            scores = [(sketch.jaccard(kept[other]), -other) for other in index.query(sketch)]
            if scores and max(scores)[0] >= THRESHOLD:
                originals[number] = -max(scores)[1]
            else:
                index.insert(number, sketch, check_duplication=False)
                kept[number] = sketch
        return originals

    return judge


PEERS = {"gaoya": gaoya, "rensa": rensa, "simhash": simhash, "datasketch": datasketch}
SLOW = {"simhash", "datasketch"}  # run once


def main(peer, source, clean_path, duplicates_path):
    judge, decode, ids = PEERS[peer](), msgspec.json.Decoder(Story).decode, []
    with (
        Path(source).open("rb", buffering=2**20) as feed,
        Path(clean_path).open("wb") as clean,
        Path(duplicates_path).open("wb") as duplicates,
    ):
        while lines := list(islice(feed, BATCH)):
            stories, numbers = list(map(decode, lines)), range(len(ids), len(ids) + len(lines))
            ids += [story.id for story in stories]
            texts = [f"{s.title}\n{s.text}" if s.title else s.text for s in stories]
            originals = judge(numbers, texts)
            clean.write(b"".join(lines[n - numbers[0]] for n in numbers if n not in originals))
            for number, original in originals.items():
                # Not every peer tells its estimate, so similarities are not scored.
                lineage = {"id": ids[number], "original_id": ids[original], "similarity": 1}
                line = lines[number - numbers[0]].rstrip()
                duplicates.write(
                    b'{"lineage":%b,"event":%b}\n' % (msgspec.json.encode(lineage), line)
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
