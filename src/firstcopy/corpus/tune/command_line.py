"""The command that gives a report again, with its settings as flags, wherever they came from."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from firstcopy.settings.base import flag_name
from firstcopy.settings.tools import ToolSettings
from firstcopy.settings.units import FOREVER, MILLISECONDS, format_size
from firstcopy.terminal import printable

SIZES = ("memory", "max_event_size")
LEARNED = ("preset", "allow", "differences", "boilerplate")
COMPARING = ("threshold", "shingle", "ignore", "ignore_pattern")  # learn must compare as tune did


@dataclass(frozen=True)
class CommandLine:
    files: Sequence[str]
    count: int
    settings: ToolSettings
    left_out: Collection[str]

    def tune(self, **changed: object) -> str:
        return self._tune(self.settings.model_copy(update=changed), self.left_out)

    def tune_with(self, config: str, threshold: float) -> str:
        """Without the flags that would override what was learned."""
        settings = self.settings.model_copy(update={"threshold": threshold})
        return self._tune(settings, {*self.left_out, *LEARNED}, "--config", config)

    def learn(self, answers: str) -> str:
        given = (name for name in COMPARING if name in self.settings.model_fields_set)
        comparing = flags(**{name: getattr(self.settings, name) for name in given})
        return f"firstcopy learn {answers} {comparing}".rstrip()

    def _tune(self, settings: ToolSettings, left_out: Collection[str], *more: str) -> str:
        """A setting that may hold a secret is named in a comment, without its value."""
        words, secret = ["firstcopy", "tune", *self.files, "--sample", str(self.count), *more], []
        for name, field in type(settings).model_fields.items():
            if name in settings.model_fields_set and name not in left_out:
                if field.repr:
                    words += _flag(name, getattr(settings, name))
                else:
                    secret.append(flag_name(name))
        comment = f"  # and your {', '.join(secret)}" if secret else ""
        return " ".join(map(quoted, words)) + comment


def flags(**settings: object) -> str:
    return " ".join(quoted(word) for each in settings.items() for word in _flag(*each))


def quoted(word: str) -> str:
    """For a shell, in characters that survive being copied from a page."""
    if printable(word) == word:
        return shlex.quote(word)
    raw = word.encode(errors="surrogateescape").decode("latin-1")
    return "$'" + raw.encode("unicode_escape").decode().replace("'", r"\'") + "'"


def _flag(name: str, value: object) -> Iterator[str]:
    if isinstance(value, bool):
        yield flag_name(name if value else f"no_{name}")
    elif name == "allow" and isinstance(value, tuple):
        yield from (flag_name(name), ",".join(value)) if value else ()
    elif value is not None:
        for each in value if isinstance(value, tuple) else [value]:
            yield from (flag_name(name), _as_typed(name, each))


def _as_typed(name: str, value: object) -> str:
    if name == "window" and isinstance(value, int):
        unit = next(unit for unit in ("d", "h", "m", "s", "ms") if value % MILLISECONDS[unit] == 0)
        return "forever" if value == FOREVER else f"{value // MILLISECONDS[unit]}{unit}"
    if name in SIZES and isinstance(value, int):
        return format_size(value).replace(" ", "") if value % 1024 == 0 else str(value)
    return str(value)
