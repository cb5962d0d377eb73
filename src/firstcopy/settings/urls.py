"""Which URLs can stand for files. One that cannot is never repeated, since it may hold a secret."""

import re
from importlib.util import find_spec

_S3 = re.compile(r"s3a?://[\w.-]+(/[^?]*)?", re.ASCII)


def is_url(path: str) -> bool:
    return "://" in path


def fault_of_url(url: str) -> str | None:
    if _S3.fullmatch(url):
        return lack_of("boto3", "s3", "S3")
    if url.startswith(("s3://", "s3a://")):
        return (
            "an S3 URL must be s3://BUCKET/PATH, with no keys or options in it. Set those in "
            "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_DEFAULT_REGION and AWS_ENDPOINT_URL."
        )
    if url.startswith("file://"):
        return "a local file needs no URL. Give its path, without file://."
    if url.startswith(("http://", "https://")):
        return "of URLs, only s3:// is supported. Download the file, or pipe it from curl."
    return (
        "of URLs, only s3:// is supported. For another store with the S3 API, write "
        "s3://BUCKET/PATH and set AWS_ENDPOINT_URL. Otherwise, copy the files to this machine."
    )


def lack_of(module: str, extra: str, feature: str) -> str | None:
    """How to install an extra, if it is missing."""
    advice = f"{feature} needs an extra. Run pip install 'firstcopy[{extra}]'."
    return None if find_spec(module) else advice
