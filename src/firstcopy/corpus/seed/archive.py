"""An archive, read as the service would read its events, from where an earlier seeding stopped."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from xxhash import xxh3_128

from firstcopy.actions.records import Seed
from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.events.columnar import Records
from firstcopy.events.guard import Guard, reading_hash
from firstcopy.events.inputs import open_decoder
from firstcopy.events.paths import outside_value
from firstcopy.files.inputs import Inputs
from firstcopy.files.places import place_at
from firstcopy.files.reader import name_of
from firstcopy.settings.base import flag_name
from firstcopy.settings.sections import Section
from firstcopy.settings.service import ServiceSettings
from firstcopy.settings.urls import is_url
from firstcopy.terminal import printable


class Part(NamedTuple):
    records: Records
    end: int  # how many of the archive's records have come by its end
    digest: str  # of those


def for_files(settings: ServiceSettings, stand_ins: Mapping[str, str]) -> ServiceSettings:
    """The service's settings, with a field in the place of the key and of each header."""

    def field(name: str, setting: str) -> str:
        if outside_value(name) and name not in stand_ins:
            raise SettingsError(
                f"{flag_name(setting)} is read from {name}, and an archive has no keys or headers. "
                f"Name the field that holds it there: --field {name}=FIELD."
            )
        return stand_ins.get(name, name)

    def changed(section: Section) -> Section:
        changes = {
            setting: ",".join(field(name, setting) for name in names.split(","))
            for setting in ("title", "id", "scope", "time", "origin")
            if (names := section.get(setting))
        }
        lists = {
            setting: tuple(field(name, setting) for name in section[setting])
            for setting in section.keys() & {"text", "distinct_by"}
        }
        as_json = {"format": "json", "schema_registry": None}
        return section | changes | lists | (as_json if section.get("format") == "registry" else {})

    sections = {
        setting: {name: changed(section) for name, section in getattr(settings, setting).items()}
        for setting in ("inputs", "scopes")
    }
    return settings.model_copy(update=changed(dict(settings)) | sections)


class Archive:
    """A file or a folder."""

    def __init__(self, path: str, settings: ServiceSettings) -> None:
        if is_url(path):
            path = place_at(path).resolved().path
        elif path:
            path = os.path.normpath(path)
        self.name = name_of(path)
        self.inputs = Inputs([path], settings)
        self.decoder = open_decoder(settings)
        self._settings = settings
        if self.inputs.size is None:
            raise SettingsError("a stream cannot be resumed. Save it to a file, and name that.")

    def check_settings(self) -> None:
        """Raises FirstcopyError if they find no event that can be compared."""
        guard = Guard(self._settings, self.decoder)
        for records in self.inputs:
            guard.examine(self.decoder.decode(records))
            if guard.timed or guard.failure():
                break
        if failure := guard.failure(ended=True):
            raise FirstcopyError(printable(f"{self.name}: {failure}"))

    def after(self, seeded: Seed | None) -> Iterator[Part]:
        """Raises FirstcopyError unless it begins with what was seeded, and is read as that was."""
        digest, count = xxh3_128(seed=reading_hash(self._settings)), 0
        done, expected = (seeded.count, seeded.digest) if seeded else (0, "")

        def take(records: Records) -> Part:
            nonlocal count
            digest.update(b"\n".join([*(value or b"" for value in records.values), b""]))
            count += len(records)
            return Part(records, count, digest.hexdigest())

        for records in self.inputs:
            if (known := done - count) > 0:
                part, records = take(records[:known]), records[known:]
                if part.end == done and part.digest != expected:
                    raise self._changed()
            if len(records):
                yield take(records)
        if count < done:
            raise self._changed()

    def _changed(self) -> FirstcopyError:
        return FirstcopyError(
            f"{printable(self.name)} was seeded before, with other content or other settings for "
            "reading it. Give another archive another name. To start over, before the service has "
            "run, delete the changelog topic."
        )
