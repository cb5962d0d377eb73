"""Which input file a lineage means. Its name may have been typed otherwise since the run."""

from collections.abc import Collection
from pathlib import Path

from firstcopy.settings.files import named_format


class InputNames:
    def __init__(self, files: Collection[str]) -> None:
        self._files = files
        self.aliases: dict[str, str] = {}  # by the names that the outputs have given so far

    def alias(self, name: str) -> str:
        """As `input_for`, and it is remembered. For a name that the outputs give."""
        if name not in self.aliases and (found := self.input_for(name)) != name:
            self.aliases[name] = found
        return self.aliases.get(name, name)

    def input_for(self, name: str) -> str:
        """The input that the run knew by this name, if there is just one."""
        if name in self._files or not name:
            return name
        alike = self._namesakes(name)
        return alike[0] if len(alike) == 1 else name

    def _namesakes(self, name: str) -> list[str]:
        """The inputs whose paths end most as this one does, compressed or not."""
        if name == "stdin" or name.startswith("/dev/"):
            return list(self._files)
        theirs = _without_compression(name).parts
        for length in range(len(theirs), 0, -1):
            ending = theirs[-length:]
            if alike := [
                ours
                for ours in self._files
                if _without_compression(ours).absolute().parts[-length:] == ending
            ]:
                return alike
        return []


def _without_compression(name: str) -> Path:
    return Path(name).with_suffix("") if named_format(name).compression else Path(name)
