"""Compiled kernels on disk.

numba's own cache will not do. It runs damaged files, reads no directory that it cannot write,
takes only code for the very same processor, and misses a change to what a kernel calls.
"""

import inspect
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import Popen
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from firstcopy.kernels.processor import portable_processor

_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (firstcopy[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_SEAL_BYTES = 8


class KernelCache(NullCache):  # type: ignore[misc]
    """A file for each signature and processor. A stale or damaged one is as good as none."""

    def __init__(self, function: Callable[..., Any]) -> None:
        assert not function.__closure__, "what a kernel closes over is no part of its file's name"
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._source = Path(inspect.getfile(function))
        self._edition = _edition(self._source)  # now, since an upgrade may replace the files
        self.awaited: Popen[bytes] | None = None  # a process that is compiling it

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self.awaited:
            self.awaited.wait()
        if not (code := self.stored(signature, context)):
            return None
        rtsys.initialize(context)  # `context.refresh()` would also import all that compiling needs
        return CompileResult._rebuild(context, *pickle.loads(code))

    def stored(self, signature: Any, context: Any) -> bytes | None:
        native = context.codegen().magic_tuple()
        for target in (native, (native[0], portable_processor(), "")):
            for path in self._paths(signature, target):
                with suppress(OSError):
                    content = path.read_bytes()
                    seal, code = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
                    if seal == self._seal(code):
                        return code
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that only this process has
            return
        code = dumps(compiled._reduce())
        for path in self._paths(signature, compiled.codegen.magic_tuple()):
            with suppress(OSError):
                _write(path, self._seal(code) + code)
                return

    def _paths(self, signature: Any, target: tuple[str, str, str]) -> list[Path]:
        """In order of preference."""
        config = numba.config
        compiler = sys.implementation.cache_tag, numba.__version__, config.BOUNDSCHECK, config.OPT
        variant = xxh3_64_hexdigest(repr((signature, target, compiler)).encode())
        user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        directories = [
            config.CACHE_DIR,
            self._source.with_name("__pycache__"),
            Path(user_cache, "firstcopy"),
        ]
        return [Path(place, f"{self._name}-{variant}.kernel") for place in directories if place]

    def _seal(self, code: bytes) -> bytes:
        return xxh3_64_digest(self._edition + code)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@cache
def _edition(source: Path) -> bytes:
    """A hash of a module's source, and of all ours that it imports, at any remove."""
    text = _read(source)
    imported: list[Path] = []
    for module, names in _IMPORT.findall(text.decode()):
        path = _SOURCES.joinpath(*module.split("."))
        inside = (path / name for name in re.findall(r"\w+", names))
        imported += [path] if _is_module(path) else filter(_is_module, inside)
    return xxh3_64_digest(text + b"".join(_edition(path.with_suffix(".py")) for path in imported))


def _read(source: Path) -> bytes:
    """Through the loader, since the package may be in a zip file, as Spark ships code."""
    text: bytes = __loader__.get_data(str(source))  # type: ignore[name-defined]
    return text


@cache
def _is_module(path: Path) -> bool:
    try:
        _read(path.with_suffix(".py"))
    except OSError:
        return False
    return True
