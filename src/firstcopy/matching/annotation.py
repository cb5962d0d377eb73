"""The columns that a table gains when it is deduplicated, in Python or on Spark."""

from collections.abc import Container, Iterable, Sequence
from typing import Any

from firstcopy.errors import FirstcopyError
from firstcopy.matching.lineage import rounded
from firstcopy.matching.verdict import Verdict, Verdicts
from firstcopy.settings.engine import EngineSettings


def column_types(settings: EngineSettings) -> dict[str, str]:
    types = dict.fromkeys(("outcome", "reason", "original_id"), "string")
    types["similarity"] = "float64"
    types |= {"replaces": "string"} if any(settings.in_any_scope("prefer")) else {}
    return types | ({"story": "string", "relation": "string"} if settings.has_stories else {})


def verdict_columns(given: Sequence[Verdict], settings: EngineSettings) -> dict[str, list[Any]]:
    """As in lineage, an original that has no id goes by its source."""
    verdicts = Verdicts.of(given)
    originals, threshold = verdicts.originals, min(settings.in_any_scope("threshold"))
    columns: dict[str, list[Any]] = {
        "outcome": verdicts.outcomes,
        "reason": verdicts.reasons,
        "original_id": [one and (one.id or one.source) for one in originals],
        "similarity": [one and rounded(one.similarity, threshold) for one in originals],
        "story": verdicts.stories,
        "relation": verdicts.relations,
    }
    if "replaces" in (types := column_types(settings)):
        columns["replaces"] = replaced(verdicts, columns["original_id"])
    return {name: columns[name] for name in types}


def replaced(verdicts: Verdicts, originals: list[Any]) -> list[Any]:
    """From a name for each one's original."""
    named = zip(originals, verdicts.reasons, strict=True)
    return [name if reason == "preferred" else None for name, reason in named]


def refuse_taken(names: Iterable[str], added: Container[str]) -> None:
    """Before any work, so that no column of the table's own is lost."""
    if taken := [name for name in names if name in added]:
        raise FirstcopyError(
            f"the table already has {', '.join(taken)}, which the verdicts need. "
            "Rename or drop each first."
        )
