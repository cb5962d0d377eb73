"""A record as it is found in an output, with its lineage."""

from typing import Literal

from msgspec import Struct

from firstcopy.events.model import Record

Output = Literal["clean", "duplicates", "dead_letter"]
PREFIX = "firstcopy."  # of the headers that hold lineage


class Published(Struct, gc=False):
    output: Output
    place: str  # the output's `topic:partition` or file
    position: int  # its offset or line there
    record: Record  # as it stood in the input: its partition and offset are its source's
    lineage: dict[str, str]
    whole: bool = True  # False for a dead letter that only points to its record

    @property
    def location(self) -> str:
        return f"{self.place}:{self.position}"

    @property
    def reason(self) -> str:
        """Empty for a clean line, since files do not record why it was kept."""
        return self.lineage.get("reason") or self.lineage.get("match", "")
