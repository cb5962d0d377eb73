"""Outputs on S3. A multipart upload is no object until its last request, whatever stops it."""

import base64
import hashlib
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from io import BufferedRandom
from tempfile import TemporaryFile, gettempdir

from firstcopy.files.places.base import SUCCESS, PlaceError
from firstcopy.files.places.s3_client import client, translated
from firstcopy.terminal import printable

PART_BYTES = 2**23
PARTS_OF_A_SIZE = 1000  # then they double, since S3 takes 10,000 at most
REQUESTS_AT_ONCE = 8


@contextmanager
def scratch_explained() -> Iterator[None]:
    try:
        yield
    except PlaceError:
        raise
    except OSError as error:
        raise PlaceError(
            f"its copy does not fit in {printable(gettempdir())} ({error.strerror}). "
            "Set TMPDIR to a directory with more room"
        ) from error


class Upload:
    """One part is sent while the next is gathered on disk."""

    def __init__(self, bucket: str, key: str) -> None:
        self._object = {"Bucket": bucket, "Key": key}
        with translated():
            self._id: str | None = client().create_multipart_upload(**self._object)["UploadId"]
        self._sender = ThreadPoolExecutor(1, "upload")
        self._sent: list[Future[str]] = []  # the tag of each part
        self._part: BufferedRandom | None = None

    def write(self, data: bytes | memoryview) -> None:
        with scratch_explained():
            self._part = self._part or TemporaryFile()  # noqa: SIM115
            self._part.write(data)
            self._part.flush()
        if self._part.tell() >= PART_BYTES << (len(self._sent) // PARTS_OF_A_SIZE):
            self._send_part()

    def complete(self, durable: bool) -> None:
        if not self._sent:
            self.write(b"")  # even an empty object has a part
        self._send_part()
        self._sent[-1].result()
        self._sender.shutdown()

    def publish(self, durable: bool) -> None:
        parts = [{"PartNumber": n, "ETag": tag.result()} for n, tag in enumerate(self._sent, 1)]
        with translated():
            client().complete_multipart_upload(
                **self._object, UploadId=self._id, MultipartUpload={"Parts": parts}
            )
        self._id = None

    def close(self) -> None:
        self._sender.shutdown()
        if self._part:
            self._part.raw.close()  # without another try at what a full disk refused
        if self._id:
            upload, self._id = self._id, None
            with suppress(PlaceError), translated():  # the error that ended the run matters more
                client().abort_multipart_upload(**self._object, UploadId=upload)

    def _send_part(self) -> None:
        if self._sent:
            self._sent[-1].result()
        if self._part:
            self._sent.append(self._sender.submit(self._send, self._part, len(self._sent) + 1))
            self._part = None

    def _send(self, part: BufferedRandom, number: int) -> str:
        with closing(part), translated():
            part.seek(0)
            digest = hashlib.file_digest(part, lambda: hashlib.md5(usedforsecurity=False)).digest()
            part.seek(0)
            answer = client().upload_part(
                **self._object,
                UploadId=self._id,
                PartNumber=number,
                Body=part,
                ContentMD5=base64.b64encode(digest).decode(),
            )
        return str(answer["ETag"])


class FolderUpload:
    """S3 cannot show several objects in one step. So all wait for their last request until the
    end, and `_SUCCESS` is there only while the folder is whole."""

    def __init__(self, bucket: str, prefix: str, older: Collection[str]) -> None:
        self._bucket, self._prefix, self._older = bucket, prefix, older
        self._uploads: dict[str, Upload] = {}
        self._marker = Upload(bucket, prefix + SUCCESS)  # fails now, if writing is not allowed

    def add(self, name: str) -> Upload:
        self._uploads[name] = Upload(self._bucket, self._prefix + name)
        return self._uploads[name]

    def publish(self, durable: bool) -> None:
        self._marker.complete(durable)
        if SUCCESS in self._older:
            self._delete(SUCCESS)
        try:
            with ThreadPoolExecutor(REQUESTS_AT_ONCE, "publish") as threads:
                list(threads.map(self._delete, {*self._older} - {*self._uploads, SUCCESS}))
                list(threads.map(lambda one: one.publish(durable), self._uploads.values()))
            self._marker.publish(durable)
        except BaseException:
            # No folder is better than some of its parts, or than parts of two runs.
            with suppress(PlaceError), ThreadPoolExecutor(REQUESTS_AT_ONCE, "delete") as threads:
                list(threads.map(self._delete, {*self._older, *self._uploads, SUCCESS}))
            raise

    def close(self) -> None:
        with ThreadPoolExecutor(REQUESTS_AT_ONCE, "abort") as threads:
            list(threads.map(Upload.close, [self._marker, *self._uploads.values()]))

    def _delete(self, name: str) -> None:
        with translated():
            client().delete_object(Bucket=self._bucket, Key=self._prefix + name)
