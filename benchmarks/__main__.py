from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.cleaning import cleaning
from benchmarks.comparison import errors, peers
from benchmarks.files import cores, gil, large, lineage, memory, start, templates
from benchmarks.invented import TEMPLATES
from benchmarks.latency import latency
from benchmarks.library import library
from benchmarks.peers import PEERS
from benchmarks.plan import EVENTS, Plan
from benchmarks.review import review
from benchmarks.scopes import scopes
from benchmarks.service import drain, flood, shards
from benchmarks.spark import spark
from benchmarks.stories import stories
from benchmarks.tables import formats


def feeds(plan, scratch):
    """Only makes the feeds, but for the large one. Other parts make those that they lack."""
    for kind in plan.kinds:
        plan.feed(kind)
        plan.feed(kind, plan.slow_scale)
    for make in TEMPLATES.values():
        plan.templates(make)


ON_FILES = feeds, errors, peers, cores, gil, formats, stories, templates, memory, large, start
OTHERS = cleaning, scopes, lineage, library, drain, flood, shards, latency, review, spark
PARTS = {part.__name__: part for part in (*ON_FILES, *OTHERS)}
CORPUS = click.Path(exists=True, dir_okay=False, path_type=Path)
POSITIVE = click.FloatRange(0, min_open=True)


@click.command(epilog="\n\n".join(f"{name}: {part.__doc__}" for name, part in PARTS.items()))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)), metavar="[PART]...")
@click.option("--short", type=CORPUS, help="The corpus of the feed that most parts use.")
@click.option("--long", type=CORPUS, help="A corpus of long texts.")
@click.option("--non-ascii", type=CORPUS, help="A corpus in another script.")
@click.option("--text", default="text", metavar="FIELD", help="Where the corpora have their text.")
@click.option(
    "--feed",
    "kinds",
    multiple=True,
    default=list(EVENTS),
    type=click.Choice(list(EVENTS)),
    help="Compare with the peers on this feed only. Repeatable.",
)
@click.option(
    "--peer",
    "peers",
    multiple=True,
    default=list(PEERS),
    type=click.Choice([*PEERS, "none"]),
    help="Compare with this peer only. Repeatable.",
)
@click.option("--scale", default=1.0, type=POSITIVE, help="Multiplies every feed's length.")
@click.option("--slow-scale", default=1.0, type=POSITIVE, help="And again, for the slow peers.")
@click.option("--runs", default=1, type=click.IntRange(1), help="Repeats runs, for the median.")
@click.option("--chart", is_flag=True, help="Let `peers` draw the README's chart.")
def main(parts, short, long, non_ascii, peers, **options):
    """Runs the named parts, or all, and prints their tables. Let nothing else run meanwhile.

    A corpus is a JSON Lines file, plain or gzip. Those that are not named are invented.
    """
    corpora = {"short": short, "long": long, "non-ascii": non_ascii}
    plan = Plan(corpora, peers=tuple(peer for peer in peers if peer in PEERS), **options)
    for name, part in PARTS.items():
        if name in parts or not parts:
            with TemporaryDirectory(prefix="firstcopy-bench-") as scratch:
                part(plan, Path(scratch))


if __name__ == "__main__":
    main()
