"""HTML as a reader sees it."""


def plain(title: str, passages: list[str], markup: str) -> tuple[str, str]:
    return title, "\n\n".join(passages)
