import gc
import random
import shutil
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import click

from tests.chaos.checker import MIB
from tests.chaos.failover import failovers
from tests.chaos.plan import plan
from tests.chaos.run import Setup, run
from tests.chaos.tenants import run as run_tenants
from tests.support.broker import CRASH_SAFE_VERSION


@click.command(context_settings={"show_default": True})
@click.option("--events", default=1_000_000, type=click.IntRange(10_000))
@click.option("--faults", default=500, type=click.IntRange(0))
@click.option("--shards", default=1, type=click.IntRange(1))
@click.option("--seed", default=1)
@click.option("--memory", default=Setup.memory, help="Each replica's --memory, in MiB.")
@click.option("--spell", default=Setup.spell, help="Seconds of a quota, or of a broker's absence.")
@click.option("--kafka", default=CRASH_SAFE_VERSION, help="The brokers' version.")
@click.option("--sabotage", type=click.Choice(["no-fencing", "early-apply"]))
@click.option(
    "--failover", metavar="ROUNDS", type=click.IntRange(1), help="Time takeovers instead."
)
@click.option(
    "--tenants", is_flag=True, help="Feed preferred copies, deletes and an erasure instead."
)
def main(events, faults, shards, seed, memory, spell, kafka, sabotage, failover, tenants):
    """Run a feed through three replicas a shard while harming them, and check the outputs."""
    directory = Path(tempfile.mkdtemp(prefix="firstcopy-chaos-"))
    click.echo(f"Logs and state are in {directory}, and stay there if something goes wrong.")
    chance = random.Random(seed)
    if failover:
        _time_failovers(directory, failover, chance, kafka)
    elif tenants:
        # A rewind publishes again, so the undisturbed run could not be compared with it.
        planned = [fault for fault in plan(faults, chance) if fault.harm != "rewind"]
        setup = Setup(events, spell=spell, kafka=kafka)
        findings, counts = run_tenants(directory, setup, planned, chance, click.echo)
        click.echo(", ".join(f"{name} {count:,}" for name, count in counts.items()))
        _conclude(findings)
    else:
        gc.disable()  # it would walk millions of records again and again
        planned = plan(faults, chance)
        setup = Setup(events, shards, memory, spell, sabotage=sabotage or "", kafka=kafka)
        report = run(directory, setup, planned, chance, click.echo)
        _show(report, planned[: len(report.committed_at_faults)])
        _conclude(report.findings)
    shutil.rmtree(directory)


def _show(report, planned):
    click.echo("Around the longest net pause, which starts at 0:")
    click.echo("\n".join(report.trace))
    tallies = {
        "Harms": Counter(fault.harm for fault in planned),
        "Points": Counter(fault.point for fault in planned),
        "Replicas logged": report.logged,
        "Records": report.records,
        "Peak memory, MiB": {name: peak // MIB for name, peak in report.peaks.items()},
    }
    for title, tally in tallies.items():
        click.echo(f"{title}: {', '.join(f'{name} {n:,}' for name, n in tally.items())}")
    done = report.committed_at_faults
    click.echo(f"Faults done: {len(done)}, the last at event {max(done, default=0):,}")
    click.echo(f"Originals held at the end: {report.held}")
    click.echo(f"Kafka lacked a leader for {report.leaderless:.0f} s in all")
    for kind, pause in {"raw": report.longest_raw, "net": report.longest_net}.items():
        click.echo(
            f"Longest {kind} pause: {pause.raw:.1f} s raw - {pause.leaderless:.1f} s without a "
            f"leader - {pause.deserted:.1f} s without a replica = {pause.net:.1f} s net"
        )


def _conclude(findings):
    for kind, examples in findings.items():
        click.echo(f"FAILED: {kind} ({len(examples):,}), such as {examples[0]}")
    if findings:
        sys.exit(1)
    click.echo("Passed every check.")


def _time_failovers(directory, rounds, chance, kafka):
    times = defaultdict(list)
    for signal, seconds in failovers(directory, rounds, chance, kafka):
        click.echo(f"{signal}: {seconds:.2f} s")
        times[signal].append(seconds)
    for signal, seconds in times.items():
        click.echo(
            f"{signal}: least {min(seconds):.1f} s, median {statistics.median(seconds):.1f} s, "
            f"most {max(seconds):.1f} s"
        )


main()
