from itertools import cycle
from random import Random

import pytest

from tests.chaos import tenants
from tests.chaos.plan import ANY_TIME, HARMS, UPHEAVALS, Fault, plan
from tests.chaos.run import Setup, run
from tests.chaos.traps import IN_A_COMMIT, IN_A_TAKEOVER

pytestmark = pytest.mark.timeout(900)

POINTS = IN_A_COMMIT + IN_A_TAKEOVER


@pytest.mark.parametrize("seed", range(5))
def test_plans_leave_nothing_out(seed):
    short, full = plan(25, Random(seed)), plan(200, Random(seed))
    assert {fault.point for fault in short} == {*POINTS, ANY_TIME}
    assert {fault.harm for fault in short} == {*HARMS, *UPHEAVALS}
    assert set(full) >= {Fault(point, harm) for point in POINTS for harm in HARMS}


def test_every_kind_of_fault_on_three_brokers_loses_and_doubles_nothing(tmp_path):
    chance = Random(1)
    report = run(tmp_path, Setup(20_000, spell=3), plan(25, chance), chance)
    assert report.findings == {}, "\n".join(report.trace)
    assert len(report.committed_at_faults) == 25
    assert 10_000 < report.committed_at_faults[-1] < 20_000
    assert report.records["news"] == 20_000
    assert report.leaderless > 0
    assert report.longest_raw.raw > 2  # a kill goes unnoticed for a session
    assert min(report.peaks.values()) > 100 * 2**20


def test_faults_change_no_preference_promotion_or_erasure(tmp_path):
    faults = [
        Fault(point, harm) for point, harm in zip(IN_A_COMMIT, cycle(["error", "wipe", "cut"]))
    ]
    findings, counts = tenants.run(tmp_path, Setup(4000), faults, Random(1))
    assert findings == {}
    assert min(counts[name] for name in ("preferred", "promoted", "retracted as lifted")) > 20


@pytest.mark.soak
@pytest.mark.parametrize(
    ("sabotage", "fault", "finding"),
    [
        ("no-fencing", Fault("begun", "freeze"), "doubled"),
        ("early-apply", Fault("offsets sent", "error"), "matched itself"),
    ],
)
def test_the_checker_catches_a_broken_safeguard(tmp_path, sabotage, fault, finding):
    report = run(tmp_path, Setup(10_000, rough=False, sabotage=sabotage), [fault], Random(1))
    assert finding in report.findings
