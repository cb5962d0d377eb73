"""`firstcopy erase`."""

import click

from firstcopy.cli.help import KAFKA, OTHER_SETTINGS
from firstcopy.cli.lineage import STATUSES, ToolCommand, action_options, print_json
from firstcopy.cli.options import settings_options
from firstcopy.errors import SettingsError
from firstcopy.settings.sections import as_key
from firstcopy.settings.tools import ToolSettings
from firstcopy.terminal import excerpt


@click.command("erase", cls=ToolCommand, epilog=OTHER_SETTINGS)
@click.option("--scope", "name", required=True, metavar="NAME", help="The scope to forget.")
@action_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@settings_options(ToolSettings, shown=("input", *KAFKA, "shards", "state_dir"), no_flag=["scope"])
def erase_command(
    name: str, who: str | None, wait: int, as_json: bool, settings: ToolSettings
) -> None:
    """Forget everything about one scope, such as a tenant.

    \b
        firstcopy erase --scope acme --config firstcopy.yaml
        firstcopy erase --scope acme --state-dir state

    Every replica and the review server forget its events, and its blocks end. Its records stay in
    the topics, or in your files. This cannot be undone.

    It exits with 0 if it is done, 2 on an error, and 3 if the service has not answered yet.
    """
    from firstcopy.lineage.actions.erasure import erase
    from firstcopy.lineage.actions.topic_log import NO_ANSWER

    if not (scope := as_key(name)):
        raise SettingsError("--scope is empty. Give the name of the scope to forget.")
    answers = erase(settings, scope, who, wait)
    count, done = sum(one.entries for one in answers if one), all(answers)
    if as_json:
        print_json({"result": "erased" if done else "pending", "scope": scope, "events": count})
    elif not done:
        click.echo(f"Scope {excerpt(scope)} is not erased yet: {NO_ANSWER}.")
    else:
        doubt = "" if count else " If you expected some, check how the name is spelt."
        click.echo(
            f"Erased scope {excerpt(scope)}. Events that the index held of it: {count:,}.{doubt}"
        )
    raise SystemExit(0 if done else STATUSES["pending"])
