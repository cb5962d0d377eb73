"""What to call an event in a list."""

LENGTH = 140


def headline(title: str, text: str) -> str:
    """The title, or else the start of the text, on one line."""
    line = " ".join((title.strip() or text.lstrip())[: 10 * LENGTH].split())
    if len(line) <= LENGTH:
        return line
    space = line.rfind(" ", LENGTH // 2, LENGTH)
    return line[: space if space > 0 else LENGTH] + "…"
