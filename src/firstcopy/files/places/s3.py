"""Objects on S3. A prefix that ends in a slash is a folder."""

import io
import threading
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from tempfile import TemporaryFile
from typing import Any, BinaryIO, NamedTuple, cast

from botocore import exceptions

from firstcopy.files.places.base import PlaceError
from firstcopy.files.places.s3_client import client, translated
from firstcopy.files.places.s3_upload import FolderUpload, Upload, scratch_explained

FIRST_BYTES = 2**18  # often only the format is wanted
RANGE_BYTES = 2**22
RANGES_AHEAD = 4
RETRIES = 3  # of an answer that breaks off. boto3 retries only until the answer begins


class _Version(NamedTuple):
    size: int
    tag: str  # every read names it, so that two versions are never mixed


class S3Place:
    def __init__(self, url: str, version: _Version | None = None) -> None:
        self.path, self._listed = url, version
        self._bucket, _, self._key = url.partition("://")[2].partition("/")
        self._prefix = self._key and self._key.removesuffix("/") + "/"

    @property
    def name(self) -> str:
        return self.path.rstrip("/").rpartition("/")[2]

    def size(self) -> int:
        if self._version is None:
            advice = ". Wildcards are not expanded, so name the folder" * ("*" in self._key)
            raise PlaceError(f"there is no such object or folder{advice}")
        return self._version.size

    def is_folder(self) -> bool:
        return self._version is None and self._has_objects

    @cached_property
    def _version(self) -> _Version | None:
        if self._listed or self._key == self._prefix:
            return self._listed
        with translated():
            try:
                head = client().head_object(Bucket=self._bucket, Key=self._key)
            except exceptions.ClientError as error:
                # This answer has no cause in it. That to a listing has.
                if self._has_objects or error.response["Error"]["Code"] == "404":
                    return None
                raise
        if not head["ContentLength"] and self._has_objects:
            return None  # an empty object that stands for the folder
        return _Version(head["ContentLength"], head["ETag"])

    @cached_property
    def _has_objects(self) -> bool:
        with translated():
            found = client().list_objects_v2(Bucket=self._bucket, Prefix=self._prefix, MaxKeys=1)
        return bool(found.get("Contents"))

    def children(self) -> list["S3Place"]:
        root, found = f"{self.path.partition('://')[0]}://{self._bucket}/", []
        with translated():
            pages = client().get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._prefix, Delimiter="/"):
                for one in page.get("CommonPrefixes", ()):
                    found.append(folder := S3Place(root + one["Prefix"]))
                    folder._has_objects = True
                found += [
                    S3Place(root + one["Key"], _Version(one["Size"], one["ETag"]))
                    for one in page.get("Contents", ())
                    if one["Key"] != self._prefix  # the empty object that stands for a folder
                ]
        folders = {one.name for one in found if one.is_folder()}
        twins = {one for one in found if one.name in folders and not one.is_folder()}
        if twin := next((one for one in twins if one.size()), None):
            raise PlaceError(f"{twin.path} is both an object and a folder. Rename the object")
        return [one for one in found if one not in twins]

    def resolved(self) -> "S3Place":
        return S3Place(f"s3://{self._bucket}/{self._key}".rstrip("/"))

    def parent(self) -> "S3Place":
        return S3Place(self.path.rstrip("/").rpartition("/")[0] + "/" if self._key else "s3://")

    def blocks(self, most: int, stopping: threading.Event) -> Iterator[bytes]:
        size, first = self.size(), min(most, FIRST_BYTES)
        if size:
            yield self.read(0, first)
        coming: deque[Future[bytes]] = deque()
        with ThreadPoolExecutor(RANGES_AHEAD, "download") as threads:
            for start in range(first, size, most):
                if stopping.is_set():
                    return
                coming.append(threads.submit(self.read, start, most))
                if len(coming) == RANGES_AHEAD:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()

    def read(self, start: int, most: int) -> bytes:
        if (end := min(start + most, self.size())) <= start:
            return b""
        assert self._version is not None
        request = {"Bucket": self._bucket, "Key": self._key, "IfMatch": self._version.tag}

        def answer() -> Any:
            return closing(client().get_object(**request, Range=f"bytes={start}-{end - 1}")["Body"])

        with translated():
            for _ in range(RETRIES):
                with answer() as body, suppress(exceptions.BotoCoreError):
                    return bytes(body.read())
            with answer() as body:
                return bytes(body.read())

    def open(self) -> BinaryIO:
        return cast(BinaryIO, _Ranges(self))

    @contextmanager
    def on_disk(self, stopping: threading.Event) -> Iterator[str]:
        # Without a name, the copy is gone even after a kill.
        with scratch_explained():
            copy = TemporaryFile()  # noqa: SIM115
        with closing(copy.raw):  # without another try at what a full disk refused
            with scratch_explained():
                copy.writelines(self.blocks(RANGE_BYTES, stopping))
                copy.flush()
            yield f"/dev/fd/{copy.fileno()}"

    def draft(self, live: bool) -> Upload:
        return Upload(self._bucket, self._key)

    def folder_draft(self, older: Collection[str]) -> FolderUpload:
        return FolderUpload(self._bucket, self._prefix, older)


class _Ranges(io.RawIOBase):
    """Each read is a request."""

    def __init__(self, place: S3Place) -> None:
        self._place, self._position = place, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._place.size())[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        data = self._place.read(self._position, self._place.size() if size < 0 else size)
        self._position += len(data)
        return data
