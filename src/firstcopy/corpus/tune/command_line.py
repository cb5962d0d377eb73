"""The command that gives a report again, with its settings as flags, wherever they came from."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from firstcopy.settings.base import flag_name
from firstcopy.settings.printing import as_typed, section_as_yaml
from firstcopy.settings.tools import ToolSettings
from firstcopy.terminal import printable

LEARNED = ("preset", "allow", "differences", "boilerplate")
COMPARING = ("threshold", "shingle", "ignore", "ignore_pattern")  # learn must compare as tune did


@dataclass(frozen=True)
class CommandLine:
    files: Sequence[str]
    count: int
    scope: str | None
    given: ToolSettings
    left_out: Collection[str]

    @cached_property
    def settings(self) -> ToolSettings:
        return self.given.of_scope(self.scope) if self.scope else self.given

    def section(self, threshold: float) -> str | None:
        """The scope's section of `scopes`, with this threshold."""
        if self.scope is None:
            return None
        section = self.given.scopes.get(self.scope, {})
        return section_as_yaml(self.scope, section | {"threshold": threshold})

    def tune(self, **changed: object) -> str:
        return self._tune(self.settings.model_copy(update=changed), self.left_out)

    def tune_with(self, config: str, threshold: float) -> str:
        """Without the flags that would override what was learned."""
        settings = self.settings.model_copy(update={"threshold": threshold})
        return self._tune(settings, {*self.left_out, *LEARNED}, "--config", config)

    def learn(self, answers: str) -> str:
        given = (name for name in COMPARING if name in self.settings.model_fields_set)
        comparing = flags(
            for_scope=self.scope, **{name: getattr(self.settings, name) for name in given}
        )
        return f"firstcopy learn {answers} {comparing}".rstrip()

    def _tune(self, settings: ToolSettings, left_out: Collection[str], *more: str) -> str:
        """A setting that may hold a secret, or is very long, is only named in a comment."""
        words, secret = ["firstcopy", "tune", *self.files, "--sample", str(self.count), *more], []
        words += _flag("for_scope", self.scope)
        for name, field in type(settings).model_fields.items():
            value = getattr(settings, name)
            if name in settings.model_fields_set and name not in left_out and value != {}:
                if field.repr and name != "scopes":
                    words += _flag(name, value)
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
            yield from (flag_name(name), as_typed(name, each))
