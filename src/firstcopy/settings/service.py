"""The settings of `firstcopy run`, and the names of the topics and groups that follow from them."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from firstcopy.settings.base import Flag
from firstcopy.settings.check import CheckSettings
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.units import FOREVER, Names
from firstcopy.terminal import excerpt

KAFKA_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")

OptionalTopic = Annotated[str | None, Flag(metavar="TOPIC")]


def parse_address(typed: str) -> tuple[str, int]:
    """Split HOST:PORT, where an IPv6 host stands in brackets."""
    match = re.fullmatch(r"(?:\[(.+)\]|([^:\s]+)):([0-9]{1,5})", typed.strip())
    if not match or int(match[3]) > 65535:
        raise ValueError("expected HOST:PORT, such as 127.0.0.1:9464")
    return match[1] or match[2], int(match[3])


class ServiceSettings(CheckSettings, EngineSettings):
    bootstrap_servers: Annotated[Names, Flag(metavar="HOST:PORT")] = Field(
        (), description="Kafka brokers."
    )
    input: Annotated[Names, Flag(metavar="TOPIC")] = Field(
        min_length=1, description="Topics to read."
    )
    clean: OptionalTopic = Field(None, description="Topic for kept events; INPUT.clean unless set.")
    duplicates: OptionalTopic = Field(
        None, description="Topic for duplicates; INPUT.duplicates unless set."
    )
    dead_letter: OptionalTopic = Field(
        None, description="Topic for unreadable records; INPUT.dead-letter unless set."
    )
    retractions: OptionalTopic = Field(
        None,
        description="Topic that names replaced and blocked events; INPUT.retractions unless set.",
    )
    group: str | None = Field(
        None, description="Group that holds the input offsets; firstcopy-INPUT unless set."
    )
    kafka_option: Annotated[dict[str, str], Flag(short="-X")] = Field(
        {}, repr=False, description="A librdkafka setting for every Kafka client."
    )
    kafka_config: Path | None = Field(None, description="A file of such settings, one a line.")

    shards: int = Field(1, ge=1, description="Number of shards over which scopes are spread.")
    shard: int | None = Field(None, ge=0, description="Shard that this process serves, from 0.")
    partitioned_by_scope: bool = Field(
        False, description="Each scope keeps to one partition, so a shard reads only its share."
    )

    state_dir: Path = Field(Path("firstcopy-state"), description="Where the index is kept.")
    listen: Annotated[str, Flag(metavar="HOST:PORT")] = Field(
        "127.0.0.1:9464", description="Address of /metrics, /healthz and /readyz."
    )
    log_format: Literal["text", "json"] = Field("text", description="Form of the logs.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="Least severity that is logged."
    )

    @property
    def clean_topic(self) -> str:
        return self.clean or f"{self.input[0]}.clean"

    @property
    def duplicates_topic(self) -> str:
        return self.duplicates or f"{self.input[0]}.duplicates"

    @property
    def dead_letter_topic(self) -> str:
        return self.dead_letter or f"{self.input[0]}.dead-letter"

    @property
    def retractions_topic(self) -> str:
        only_input = self.input[0] if len(self.input) == 1 else None
        return self.retractions or f"{only_input or self.base_group}.retractions"

    @property
    def output_topics(self) -> tuple[str, str, str]:
        return self.clean_topic, self.duplicates_topic, self.dead_letter_topic

    @property
    def base_group(self) -> str:
        """The start of every internal name."""
        return self.group or f"firstcopy-{self.input[0]}"

    @property
    def shard_index(self) -> int:
        return self.shard or 0

    @property
    def shard_group(self) -> str:
        """This shard's consumer group, which is also its transactional id."""
        if self.shards == 1:
            return self.base_group
        return f"{self.base_group}.{self.shard_index}-of-{self.shards}"

    @property
    def changelog_topic(self) -> str:
        return f"{self.shard_group}.changelog"

    @property
    def releases_topic(self) -> str:
        return f"{self.shard_group}.releases"

    def of_shard(self, shard: int) -> Self:
        return self.model_copy(update={"shard": shard})

    def for_table(self) -> Self:
        """These settings with the defaults of a compacted input."""
        defaults = {"id": "@key", "window": FOREVER}
        unset = {name: defaults[name] for name in defaults.keys() - self.model_fields_set}
        return self.model_copy(update=unset)

    @field_validator("input")
    @classmethod
    def _each_once(cls, topics: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(topics))

    @field_validator("listen", "check_listen")
    @classmethod
    def _an_address(cls, typed: str | None) -> str | None:
        if typed is not None:
            parse_address(typed)
        return typed

    @model_validator(mode="after")
    def _usable_names(self) -> Self:
        if len(self.input) > 1 and not all(
            (self.clean, self.duplicates, self.dead_letter, self.group)
        ):
            raise ValueError(
                "several inputs give no default names. "
                "Set --clean, --duplicates, --dead-letter and --group."
            )
        named = [("inputs", name) for name in self.inputs]
        if not any(self.in_any_input("origin")):
            named += [("prefer", name) for names in self.in_any_scope("prefer") for name in names]
        for setting, name in named:
            if name not in self.input:
                advice = ", or set --origin" if setting == "prefer" else ""
                raise ValueError(
                    f"{setting} names {excerpt(name)}, which is not an input. "
                    f"Name one of {', '.join(self.input)}{advice}."
                )
        topics = [*self.input, *self.output_topics, self.retractions_topic]
        topics += [self.changelog_topic, self.releases_topic]
        for topic in topics:
            if not KAFKA_NAME.fullmatch(topic):
                raise ValueError(
                    f"{topic!r} cannot name a topic. Topics and --group take letters, digits, "
                    "dots, dashes and underscores, up to 249 in all."
                )
            if topics.count(topic) > 1:
                raise ValueError(
                    f"topic {topic} is named twice. Give each input and output its own."
                )
        return self

    @model_validator(mode="after")
    def _usable_shards(self) -> Self:
        if self.shards > 1 and not all(self.of_input(name).scope for name in self.input or [None]):
            raise ValueError(
                "--shards needs --scope: shards never compare their events, "
                "so without a scope they would miss copies."
            )
        if self.shard_index >= self.shards:
            raise ValueError(
                f"there is no shard {self.shard} of {self.shards}. "
                f"Set --shard from 0 to {self.shards - 1}, or raise --shards."
            )
        return self
