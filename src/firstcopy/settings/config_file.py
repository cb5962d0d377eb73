"""The YAML of `--config`.

Values stay as they were typed, like a flag's. YAML's own guesses would turn `off` into False,
the topic `2024.10` into 2024.1 and the password `0123` into 83.
"""

from collections import Counter
from pathlib import Path

import yaml

from firstcopy.errors import SettingsError
from firstcopy.terminal import excerpt, printable


def read_entries(path: Path) -> list[tuple[str, object, int]]:
    """Each top-level key, with its value and its line."""
    name = printable(str(path))
    try:
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        if root is None or root.tag.endswith(":null"):
            return []
        if not isinstance(root, yaml.MappingNode):
            raise SettingsError(f"{name}: expected YAML with one `setting: value` to a line")
        return [
            (str(_plain(key)), _plain(node), key.start_mark.line + 1) for key, node in root.value
        ]
    except OSError as error:
        raise SettingsError(f"cannot read --config {name}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message quotes the line, which may hold a password.
        mark = error.problem_mark
        place = f"{name}:{mark.line + 1}:{mark.column + 1}" if mark else name
        raise SettingsError(
            f"{place}: not valid YAML. Check the indentation, which must be spaces. "
            "Put a value that has punctuation in 'single quotes'."
        ) from None
    except yaml.YAMLError:
        raise SettingsError(f"{name}: not text in UTF-8. Save it as UTF-8.") from None
    except RecursionError:
        raise SettingsError(f"{name}: nested too deeply") from None


def read_value(typed: str) -> object:
    """YAML or JSON that was given as a flag or a variable."""
    try:
        root = yaml.compose(typed, yaml.SafeLoader)
        return root and _plain(root)
    except (yaml.YAMLError, RecursionError):
        raise SettingsError("not valid YAML. Write it as {setting: value, other: value}") from None


def _plain(node: yaml.Node) -> object:
    if isinstance(node, yaml.MappingNode):
        keys = Counter(str(_plain(key)) for key, _ in node.value)
        for key in (key for key, count in keys.items() if count > 1):
            raise SettingsError(f"{excerpt(key.split('=')[0])} is set twice. Remove one.")
        return {key: _plain(value) for key, (_, value) in zip(keys, node.value, strict=True)}
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    return None if node.tag.endswith(":null") else node.value
