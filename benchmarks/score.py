"""Exact Jaccard similarity as the judge of a run. It uses no MinHash, and nothing of firstcopy."""

import json
from collections import Counter, defaultdict
from itertools import chain

import click

from benchmarks.lines import objects_in, string_in
from benchmarks.scheme import shingles

TOLERANCE = 0.01
FAULTS = ("missed", "wrong_drops", "wrong_scores", "wrong_originals")


class Scorer:
    def __init__(self, events):
        self._places, self._sets = {}, []
        for place, event in enumerate(events):
            if "id" not in event or self._places.setdefault(str(event["id"]), place) != place:
                raise click.ClickException(f"event {place + 1} needs an id of its own")
            self._sets.append(shingles(string_in(event, "title"), string_in(event, "text")))
        self._ids = list(self._places)
        self._frequency = Counter(chain.from_iterable(self._sets))

    def faults(self, lineages, threshold, tolerance=TOLERANCE):
        """Each as its kind, the event's id, the other event's, and their true similarity."""
        aside = {self._place(lineage, "id"): lineage for lineage in lineages}
        for place, lineage in aside.items():
            original = self._place(lineage, "original_id")
            similarity = self._similarity(place, original)
            pair = self._ids[place], self._ids[original], similarity
            if similarity < threshold - tolerance:
                yield "wrong_drops", *pair
            if abs(similarity - float(lineage["similarity"])) > tolerance:
                yield "wrong_scores", *pair
            if original >= place or original in aside:
                yield "wrong_originals", *pair
        kept = [place for place in range(len(self._sets)) if place not in aside]
        for place, other in self._resembling(kept, threshold):
            yield "missed", self._ids[place], self._ids[other], self._similarity(place, other)

    def totals(self, lineages, faults):
        counts = Counter(kind for kind, *_ in faults)
        sizes = {"events": len(self._sets), "set_aside": len(lineages)}
        return sizes | {kind: counts[kind] for kind in FAULTS}

    def _resembling(self, places, threshold):
        """Each of these that reaches the threshold against an earlier one, with such a one.

        A set has at most 1 - threshold of its shingles outside one that it resembles. So with all
        shingles in one order, two such sets share one of those that come first in each. Putting
        the rarest first leaves few pairs to compare, and loses none.
        """
        holders, frequency = defaultdict(list), self._frequency
        for place in places:
            own = self._sets[place]
            ordered = sorted(sorted(own), key=frequency.__getitem__)
            first = ordered[: len(own) - int(threshold * len(own)) + 1]
            lists = [holders[shingle] for shingle in first if frequency[shingle] > 1]
            for other in sorted(set().union(*lists)):
                if self._similarity(place, other) >= threshold:
                    yield place, other
                    break
            for holding in lists:
                holding.append(place)

    def _similarity(self, place, other):
        ours, theirs = self._sets[place], self._sets[other]
        shared = len(ours & theirs)
        return shared and shared / (len(ours) + len(theirs) - shared)

    def _place(self, lineage, field):
        if (name := lineage.get(field)) not in self._places:
            raise click.ClickException(f"a duplicate's {field} is {name!r}, which no event has")
        return self._places[name]


def lineages_in(duplicates):
    return [line.get("lineage", {}) for line in objects_in(duplicates)]


@click.command(context_settings={"show_default": True})
@click.argument("events", type=click.Path(exists=True, dir_okay=False))
@click.argument("duplicates", type=click.Path(exists=True, dir_okay=False))
@click.option("--threshold", default=0.7, type=click.FloatRange(0, 1, min_open=True))
@click.option("--tolerance", default=TOLERANCE, help="By how much a similarity may be off.")
@click.option("--list", "listed", is_flag=True, help="Print each fault before the totals.")
def main(events, duplicates, threshold, tolerance, listed):
    """Scores a run of `firstcopy file --differences ignore --boilerplate off`.

    EVENTS is its input: plain text in `text` and perhaps `title`, and a unique `id`. DUPLICATES is
    what it set aside. An event is missed if it was kept though it reaches the threshold against an
    earlier kept one. An original is wrong unless it is an earlier kept event.
    """
    scorer, lineages = Scorer(objects_in(events)), lineages_in(duplicates)
    faults = list(scorer.faults(lineages, threshold, tolerance))
    for line in [*(faults if listed else ()), scorer.totals(lineages, faults)]:
        print(json.dumps(line))


if __name__ == "__main__":
    main()
