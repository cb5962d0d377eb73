"""Templates that share one look, and keep an event's text as text."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from firstcopy.web.pages.comparison import COMPARED_CHARACTERS, comparison
from firstcopy.web.pages.text import direction, link_address, tidy, visible

__all__ = ["STYLE", "environment", "link_address"]

ASSETS = Path(__file__).with_name("assets")
STYLE = ASSETS / "look.css"


def environment(folder: Path) -> Environment:
    """For the templates in `folder`, which may use `parts.html` and `look.css`."""
    templates = Environment(
        loader=FileSystemLoader([folder, ASSETS]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"direction": direction, "link_address": link_address, "tidy": tidy}
    templates.globals.update(comparison=comparison, compared_characters=COMPARED_CHARACTERS)
    return templates
