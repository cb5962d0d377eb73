"""What Parquet and Arrow outputs keep of the inputs: columns, types, metadata and compression."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from firstcopy.errors import FirstcopyError
from firstcopy.events.arrow_values import without_views
from firstcopy.terminal import excerpt

_CODECS = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd", "LZ4": "lz4"}
# Metadata that stays true when the columns change. By Spark's, it knows the calendar of old dates.
_OF_SPARK = (b"org.apache.spark.version", b"org.apache.spark.legacy", b"org.apache.spark.timeZone")

Change = Callable[[pa.DataType], pa.DataType]


@dataclass(frozen=True)
class Schema:
    arrow: pa.Schema
    codec: str = "snappy"
    int96: bool = False  # all its timestamps are in the older type that Spark writes
    container: str = "parquet"  # the format of the first input: parquet, arrow or arrows
    has_fixed_dictionaries: bool = False  # every batch has the same, as in one Arrow file

    @classmethod
    def of(cls, file: pq.ParquetFile) -> Self:
        """pyarrow writes all timestamps as INT96, or none. Beside others, INT96 becomes INT64."""
        about, arrow = file.metadata, file.schema_arrow
        columns = [file.schema.column(at) for at in range(about.num_columns)]
        used = about.row_group(0).column(0).compression if about.num_row_groups and columns else ""
        codec = _CODECS.get(used, "snappy")
        older = [
            column.physical_type == "INT96"
            for column in columns
            if column.physical_type == "INT96" or column.logical_type.type == "TIMESTAMP"
        ]
        if not any(older):
            return cls(arrow, codec)
        if all(older):  # their zones are only in the schema that Arrow stored, so that is kept too
            return cls(arrow.with_metadata(about.metadata or {}), codec, int96=True)
        is_older = iter(older)

        def newer(kind: pa.DataType) -> pa.DataType:
            return _as_instant(kind) if types.is_timestamp(kind) and next(is_older) else kind

        return cls(_changed(arrow, newer), codec)

    @classmethod
    def of_ipc(cls, arrow: pa.Schema, container: str) -> Self:
        arrow = _changed(arrow, without_views)
        return cls(arrow, container=container, has_fixed_dictionaries=container == "arrow")

    def joined(self, schemas: Sequence["Schema"]) -> "Schema":
        """With every column of these, of which it is the first."""
        if len(schemas) == 1:
            return self
        timed = [one.int96 for one in schemas if one._has_timestamps()]
        int96 = any(timed) and all(timed)
        parts = [
            _changed(one.arrow, _as_instant) if one.int96 and not int96 else one.arrow
            for one in schemas
        ]
        parts = [_changed(part, _with_wide_index) for part in parts]
        same = all(part.equals(parts[0]) for part in parts)
        return Schema(parts[0] if same else _unified(parts), self.codec, int96, self.container)

    def with_fields(self, added: Sequence[pa.Field]) -> "Schema":
        """Spark would believe its own list of the columns, in the metadata, and miss these."""
        if not added:
            return self
        names = {field.name for field in added}
        own = [field for field in self.arrow if field.name not in names]
        metadata = _metadata(self.arrow, b"pandas", b"huggingface", *_OF_SPARK)
        return replace(self, arrow=pa.schema([*own, *added], metadata))

    def for_an_arrow_file(self) -> pa.Schema:
        """Such a file has one dictionary for a column, so those that vary give way to values."""
        return self.arrow if self.has_fixed_dictionaries else _changed(self.arrow, _as_values)

    def _has_timestamps(self) -> bool:
        return any("timestamp[" in str(kind) for kind in self.arrow.types)


def _unified(parts: list[pa.Schema]) -> pa.Schema:
    kinds = defaultdict(set)
    for part in parts:
        for field in part:
            kinds[field.name].add(field.type)

    def comparable(field: pa.Field) -> pa.Field:
        differs = len(kinds[field.name] - {pa.null()}) > 1
        return _with_leaves(field, _decoded).remove_metadata() if differs else field

    try:
        schemas = [pa.schema(map(comparable, part)) for part in parts]
        fields = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise misfit(error) from error
    return pa.schema([one.with_nullable(True) for one in fields], _metadata(parts[0], *_OF_SPARK))


def _metadata(schema: pa.Schema, *starts: bytes) -> dict[bytes, bytes]:
    return {key: text for key, text in (schema.metadata or {}).items() if key.startswith(starts)}


def _as_instant(kind: pa.DataType) -> pa.DataType:
    """To Spark, INT96 is a moment in UTC. pyarrow reads it without a zone."""
    return pa.timestamp(kind.unit, "UTC") if types.is_timestamp(kind) and not kind.tz else kind


def _with_wide_index(kind: pa.DataType) -> pa.DataType:
    """pandas gives a category the least index that fits, which several parts together outgrow."""
    if types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        index = pa.int32() if types.is_signed_integer(kind.index_type) else pa.uint32()
        return pa.dictionary(index, kind.value_type, kind.ordered)
    return kind


def _as_values(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if types.is_dictionary(kind) else kind


def _decoded(kind: pa.DataType) -> pa.DataType:
    """Without what is only a way to hold the same values in memory."""
    kind = _as_values(kind)
    return {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}.get(kind, kind)


def _changed(schema: pa.Schema, change: Change) -> pa.Schema:
    changed = pa.schema([_with_leaves(field, change) for field in schema])
    if changed.equals(schema):
        return schema
    metadata = (schema.metadata or {}).items()
    return changed.with_metadata({key: text for key, text in metadata if key != b"ARROW:schema"})


def _with_leaves(field: pa.Field, change: Change) -> pa.Field:
    """`change` meets the types that hold no others, in the order of Parquet's columns."""
    kind = field.type
    inner = [_with_leaves(kind.field(at), change) for at in range(kind.num_fields)]
    if types.is_struct(kind):
        return field.with_type(pa.struct(inner))
    if types.is_map(kind):
        return field.with_type(pa.map_(*inner[0].type, keys_sorted=kind.keys_sorted))
    if types.is_large_list(kind):
        return field.with_type(pa.large_list(*inner))
    if types.is_list(kind) or types.is_fixed_size_list(kind):
        return field.with_type(pa.list_(*inner, getattr(kind, "list_size", -1)))
    return field.with_type(change(kind))


def misfit(error: Exception) -> FirstcopyError:
    cause = excerpt(str(error), 200)
    return FirstcopyError(f"the inputs do not fit in one table: {cause}. Write JSON Lines.")
