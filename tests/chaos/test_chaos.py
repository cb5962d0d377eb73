from random import Random

import pytest

from tests.chaos.faults import ANY_TIME, HARMS, Fault, plan
from tests.chaos.run import run
from tests.chaos.traps import IN_A_COMMIT, IN_A_TAKEOVER

pytestmark = pytest.mark.timeout(900)


def test_a_full_plan_does_each_harm_at_each_point():
    every = {Fault(point, harm) for point in IN_A_COMMIT + IN_A_TAKEOVER for harm in HARMS}
    assert {fault for fault in plan(189, Random(7)) if fault.point != ANY_TIME} == every


def test_faults_at_every_point_lose_and_double_nothing(tmp_path):
    chance = Random(1)
    report = run(tmp_path, 20_000, plan(21, chance), chance)
    assert report.findings == {}
    assert len(report.committed_at_faults) == 21
    assert 10_000 < report.committed_at_faults[-1] < 20_000
    assert report.records["news"] == 20_000


@pytest.mark.parametrize(
    ("sabotage", "fault", "finding"),
    [
        ("no-fencing", Fault("begun", "freeze"), "doubled"),
        ("early-apply", Fault("offsets sent", "error"), "matched itself"),
    ],
)
def test_the_checker_catches_a_broken_safeguard(tmp_path, sabotage, fault, finding):
    report = run(tmp_path, 10_000, [fault], Random(1), sabotage=sabotage)
    assert finding in report.findings
