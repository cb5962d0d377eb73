"""RocksDB, tuned for keys that arrive in order and are read one by one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import rocksdict
from rocksdict import ColumnFamily, Options, Rdict, WriteBatch

from firstcopy.errors import DiskFullError, FirstcopyError, StateCorruptError
from firstcopy.kernels.compiling import Int64s
from firstcopy.store.sizing import Budget

META, ENTRIES = "default", "entries"
INFO_LOG, INFO_LOG_BYTES = "LOG", 2**18
FULL = ("No space left", "quota exceeded", "File too large")
UNHARMED = ("Permission denied", "Read-only file system", "Too many open files")

# What can be opened again: all that was written, even after a crash; all, once flushed; or nothing.
Durability = Literal["logged", "flushed", "none"]


def number_keys(numbers: Int64s | list[int]) -> list[bytes]:
    """Big-endian, so that keys sort as their numbers do."""
    return cast(list[bytes], np.asarray(numbers, ">u8").view("V8").tolist())


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the bare exceptions of rocksdict into ones that tell what to do."""
    try:
        yield
    except Exception as error:
        if type(error) is not Exception:
            raise
        if any(sign in str(error) for sign in FULL):
            raise DiskFullError(
                f"no room left for the state in {path}. Enlarge the disk and start again. ({error})"
            ) from None
        if any(sign in str(error) for sign in UNHARMED):
            raise FirstcopyError(f"cannot keep state in {path}: {error}") from None
        raise damaged(path, error) from None


def damaged(path: Path, cause: object) -> StateCorruptError:
    return StateCorruptError(
        f"the state in {path} is damaged ({cause}). Restore it from a copy, or remove it."
    )


class Database:
    def __init__(self, path: Path, budget: Budget, durability: Durability) -> None:
        self.path, self.durability, self._info_log = path, durability, path / INFO_LOG
        self._options = _options(budget)
        exists = (path / "CURRENT").exists()
        if not exists and any(path.glob("*.sst")):
            raise damaged(path, "its CURRENT file is missing")
        names = {META, ENTRIES, *(Rdict.list_cf(str(path)) if exists else ())}
        # rocksdict writes this anew on opening, but not atomically, and panics at half of one.
        (path / "rocksdict-config.json").unlink(missing_ok=True)
        self._root = Rdict(str(path), self._options, dict.fromkeys(names, self._options))
        self._families = {name: _uncached(self._root.get_column_family(name)) for name in names}

    def __getitem__(self, family: str) -> Rdict:
        return self._families[family]

    @property
    def families(self) -> list[str]:
        return list(self._families)

    def handle(self, family: str) -> ColumnFamily:
        return self._root.get_column_family_handle(family)

    def create(self, family: str) -> None:
        self._families[family] = _uncached(self._root.create_column_family(family, self._options))

    def drop(self, family: str) -> None:
        self._families.pop(family).close()
        self._root.drop_column_family(family)

    def get(self, family: str, keys: list[bytes]) -> list[bytes | None]:
        return cast(list[bytes | None], self[family].get(cast(Any, keys))) if keys else []

    def scan(self, family: str, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        cursor = self[family].iter()
        cursor.seek(start)
        while cursor.valid() and (key := cursor.key()) < end:
            yield key, cursor.value()
            cursor.next()
        cursor.status()

    def write(self, batch: WriteBatch, *, logged: bool = True, sync: bool = False) -> None:
        logged &= self.durability == "logged"
        self._root.write(batch, _write_options(logged, sync and logged))
        self._limit_info_log()

    def _limit_info_log(self) -> None:
        """RocksDB's own rotation would hold the options of every run ever made, and repeat them.

        It goes on writing where it was, so what is cut off becomes a hole that takes no room.
        """
        with suppress(OSError):
            if self._info_log.stat().st_blocks * 512 > INFO_LOG_BYTES:
                os.truncate(self._info_log, 0)

    def flush(self) -> None:
        for family in (ENTRIES, META):  # never a summary without its entries
            self[family].flush()

    def compact(self, start: bytes, end: bytes) -> None:
        """Give back the room of a deleted range of entries, and of the log that went with it."""
        self.flush()
        options = rocksdict.CompactOptions()
        # Otherwise a file that merely moves to the last level keeps its deleted keys.
        options.set_bottommost_level_compaction(
            rocksdict.BottommostLevelCompaction.force_optimized()
        )
        self[ENTRIES].compact_range(start, end, options)
        self[META].compact_range(None, None, options)

    def disk_bytes(self) -> int:
        total = 0
        for file in self.path.iterdir():
            with suppress(FileNotFoundError):  # compacted away meanwhile
                total += 0 if file.name == INFO_LOG else file.stat().st_size
        return total

    def close(self) -> None:
        """Never raises: the log holds whatever a failed flush leaves unwritten."""
        with suppress(Exception):
            if self.durability != "none":
                self.flush()
        self._root.cancel_all_background(True)
        for view in (*self._families.values(), self._root):
            with suppress(Exception):
                view.close()
        self._families.clear()


def _uncached(family: Rdict) -> Rdict:
    """Few blocks are read twice, and caching each made a read take half as long again."""
    options = cast(Any, rocksdict.ReadOptions())
    options.fill_cache(False)
    family.set_read_options(options)
    return family


@cache
def _write_options(logged: bool, sync: bool) -> Any:
    options = cast(Any, rocksdict.WriteOptions())
    options.disable_wal, options.sync = not logged, sync
    return options


def _options(budget: Budget) -> Options:
    table = rocksdict.BlockBasedOptions()
    table.set_block_size(1024)  # about one entry or page, so that a read brings little else
    table.set_block_cache(rocksdict.Cache(budget.cache_bytes))
    # The indexes grow with the state. In the cache, and in pieces, they stay within the budget.
    table.set_cache_index_and_filter_blocks(True)
    table.set_index_type(rocksdict.BlockBasedIndexType.two_level_index_search())
    table.set_index_block_restart_interval(16)  # smaller, so that more of them stay there
    table.set_pin_top_level_index_and_filter(True)

    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.create_missing_column_families(True)
    options.set_block_based_table_factory(table)
    options.set_compression_type(rocksdict.DBCompressionType.none())  # hashes do not compress
    options.set_write_buffer_size(budget.write_buffer_bytes)
    options.set_atomic_flush(True)  # or a quiet family would keep the log on disk for long
    options.set_max_open_files(768)
    options.set_keep_log_file_num(1)
    options.set_max_manifest_file_size(2**22)
    options.set_manifest_preallocation_size(2**16)
    options.set_stats_dump_period_sec(0)
    return options
