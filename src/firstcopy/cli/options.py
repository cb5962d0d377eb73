"""Flags derived from a settings model."""

import functools
import os
from collections.abc import Callable, Collection
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from firstcopy.cli import MODULES
from firstcopy.cli.interpreter import prepare_process
from firstcopy.settings import sources
from firstcopy.settings.base import Flag, flag_name, is_list, is_mapping
from firstcopy.settings.engine import EngineSettings

Callback = Callable[..., Any]

_models: list[type[BaseModel]] = []


def settings_options(
    model: type[EngineSettings],
    *,
    hidden: Collection[str] = (),
    shown: Collection[str] | None = None,
    no_flag: Collection[str] = (),
) -> Callable[[Callback], Callback]:
    """Add a flag for each field of `model`, and --config. The command receives `settings`.

    Every field is accepted. --help leaves out those in `hidden`, or all but those in `shown`.
    Those in `no_flag` come only from a file or a variable, since the command has that flag itself.
    """
    _models.append(model)
    fields = model.model_fields
    flags = [name for name in fields if name not in no_flag]
    listed = {*(fields if shown is None else shown)} - {*hidden}

    def decorate(function: Callback) -> Callback:
        @functools.wraps(function)
        def with_settings(config: Path | None, **arguments: object) -> Any:
            typed = {name: arguments.pop(name) for name in flags}
            settings = sources.resolve(
                model,
                sources.from_file(fields, config, all_names) if config else (),
                sources.from_environment(fields, os.environ, all_names, _warn),
                (
                    sources.Given(name, value, _flag(fields[name]).short or flag_name(name))
                    for name, value in typed.items()
                    if value not in (None, ())
                ),
            )
            prepare_process(settings)
            return function(settings=settings, **arguments)

        command: Callback = click.option(
            "--config",
            type=click.Path(path_type=Path),
            metavar="FILE",
            envvar=sources.CONFIG_VARIABLE,
            help="A YAML file of settings. Flags and FIRSTCOPY_* variables override it.",
        )(with_settings)
        for name in reversed(flags):
            command = _option(name, fields[name], hidden=name not in listed)(command)
        return command

    return decorate


def all_names() -> set[str]:
    """The settings of every command: one file or environment may serve them all."""
    for module in MODULES:
        import_module(f"firstcopy.cli.{module}")
    return {name for model in _models for name in model.model_fields}


def _warn(message: str) -> None:
    click.echo(f"Warning: {message}", err=True)


def _flag(field: FieldInfo) -> Flag:
    return next((note for note in reversed(field.metadata) if isinstance(note, Flag)), Flag())


def _option(name: str, field: FieldInfo, hidden: bool) -> Callable[[Callback], Callback]:
    """Click only collects what was typed. The model checks it and supplies the defaults."""
    flag, long = _flag(field), flag_name(name)
    names = [flag.short] if flag.short else []
    if bool in (field.annotation, *get_args(field.annotation)):
        names.append(f"{long}/--no-{long[2:]}")
        return click.option(*names, name, default=None, help=_help(field), hidden=hidden)
    return click.option(
        *names,
        long,
        name,
        multiple=is_list(field) or is_mapping(field),
        metavar=flag.metavar or _metavar(field),
        help=_help(field),
        hidden=hidden,
    )


def _metavar(field: FieldInfo) -> str:
    kinds = (field.annotation, *get_args(field.annotation))
    if is_mapping(field):
        return "KEY=VALUE"
    for kind in kinds:
        if get_origin(kind) is Literal:
            return "[" + "|".join(map(str, get_args(kind))) + "]"
    if Path in kinds:
        return "PATH"
    return "NUMBER" if int in kinds or float in kinds else "TEXT"


def _help(field: FieldInfo) -> str:
    notes = ["repeatable"] if is_list(field) or is_mapping(field) else []
    if field.is_required():
        notes.append("required")
    elif default := field.get_default(call_default_factory=True):
        notes.append(f"default: {default}")
    return (field.description or "") + (f"  [{'; '.join(notes)}]" if notes else "")
