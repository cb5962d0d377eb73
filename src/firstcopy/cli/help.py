"""How `--help` groups the flags of every command."""

import click

OUTPUTS = ("clean", "duplicates", "dead_letter", "lineage", "retractions", "output")
KAFKA = ("bootstrap_servers", "group", "kafka_option", "kafka_config")
READING = (
    "text", "title", "id", "scope", "time", "date_order", "origin", "markup", "format",
    "schema_registry", "schema_registry_option", "max_event_size", "inputs",
)  # fmt: skip

# In the order shown. A flag that is not named here is the command's own, and comes first.
GROUPS = {
    "Input and outputs": ("input", *OUTPUTS),
    "Compare with a reference": ("against", "overlap"),
    "Review pages": ("review_token", "token_version", "database", "link", "user_header"),
    "Kafka": KAFKA,
    "How records are read": READING,
    "What counts as a copy": (
        "preset", "threshold", "window", "allow", "differences", "boilerplate", "numbers",
        "distinct_by", "ignore", "ignore_pattern", "shingle", "scopes",
    ),
    "What happens to a copy": ("mode", "keep", "prefer", "revisions", "stories", "set_aside"),
    "Checks before publishing": (
        "check_listen", "check_url", "check_token", "check_max_size", "allow_origin",
    ),
    "Shards": ("shards", "shard", "partitioned_by_scope"),
    "General": ("config", "state_dir", "memory", "listen", "log_format", "log_level", "help"),
}  # fmt: skip

OTHER_SETTINGS = (
    "It also accepts the other settings that `firstcopy run --help` lists. Give it the same "
    "settings as your `run` or `file` command. The easiest way is to use one --config file."
)


# For what newcomers type. Click would suggest a flag that is only spelt alike, such as --inputs.
ADVICE = {
    "--input": "Name the files without a flag.",
    "--output": "Set --clean for the kept events, and --duplicates for the copies.",
}


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if self.name == "file" and (advice := ADVICE.get(error.option_name)):
                ctx.fail(f"No such option {error.option_name!r}. {advice}")
            raise

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {
            "help" if "--help" in option.opts else option.name: record
            for option in self.get_params(ctx)
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx))
        }
        grouped = {
            title: [records.pop(name) for name in names if name in records]
            for title, names in GROUPS.items()
        }
        for title, rows in {"Options": list(records.values()), **grouped}.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=28)
