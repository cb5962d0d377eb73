"""What an audit found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, TypedDict

from firstcopy.actions.log import ActionLog

Breach = Literal[
    "missing", "doubled", "altered", "invented", "reordered", "release", "block", "original",
    "similarity", "story", "retraction",
]  # fmt: skip
Cause = Literal[
    "uncommitted", "retention", "compaction", "rewind", "skipped", "earlier_run", "other_input",
    "no_dead_letter", "readable", "scheme", "threshold", "seeded", "distinct", "no_retractions",
    "tag",
]  # fmt: skip


class AuditFinding(TypedDict):
    kind: Breach
    source: str
    detail: str


class Orphan(TypedDict):
    """A duplicate whose original has since been deleted."""

    source: str
    id: str
    original_source: str
    original_id: str
    deleted_by: str | None  # None once compaction has removed the tombstone too


@dataclass
class AuditReport:
    limit: int
    lag: int  # input offsets past the committed ones
    input_starts: dict[str, int]  # of the partitions that retention has trimmed
    compacted: bool  # the input
    actions: ActionLog
    counts: Counter[str] = field(default_factory=Counter)
    breaches: Counter[Breach] = field(default_factory=Counter)
    findings: list[AuditFinding] = field(default_factory=list)
    unchecked: Counter[Cause] = field(default_factory=Counter)
    first_unchecked: dict[Cause, str] = field(default_factory=dict)
    orphans: list[Orphan] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.breaches

    @property
    def complete(self) -> bool:
        return not (self.unchecked or self.lag or self.input_starts or self.compacted)

    def breach(self, kind: Breach, source: str, detail: str) -> None:
        self.breaches[kind] += 1
        if self.breaches[kind] <= self.limit:
            self.findings.append(AuditFinding(kind=kind, source=source, detail=detail))

    def skip(self, cause: Cause, source: str) -> None:
        self.unchecked[cause] += 1
        self.first_unchecked.setdefault(cause, source)

    def orphan(self, orphan: Orphan) -> None:
        self.counts["orphans"] += 1
        if len(self.orphans) < self.limit:
            self.orphans.append(orphan)

    def as_json(self) -> dict[str, object]:
        counted = ("records", "clean", "duplicates", "dead_letter", "released", "similarities")
        decisions, standing = self.actions.decisions, self.actions.standing
        return {
            "passed": self.passed,
            **{name: self.counts[name] for name in counted},
            **{name: self.counts[name] for name in ("linked", "blocked", "preferred", "promoted")},
            "breaches": dict(self.breaches),
            "findings": self.findings,
            "unchecked": dict(self.unchecked),
            "input": {"lag": self.lag, "starts": self.input_starts, "compacted": self.compacted},
            "orphans": {"count": self.counts["orphans"], "listed": self.orphans},
            "blocks": [{"source": one.source, "id": one.id} for one in standing],
            "erased": list(self.actions.erasures),
            "actions": {"count": len(decisions), "listed": decisions[-self.limit :]},
        }
