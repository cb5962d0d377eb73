"""The connection to S3, and what its errors mean. boto3 finds the keys, region and endpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from firstcopy.files.places.base import PlaceError
from firstcopy.terminal import excerpt

_KEYS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_CAUSES = {
    "NoSuchBucket": "there is no such bucket",
    "NoSuchKey": "it was deleted during the run",
    "PreconditionFailed": "it was changed during the run. Run the command again",
    "AccessDenied": "access is denied. Check the keys, and what the bucket allows them",
    "InvalidAccessKeyId": f"the server does not know the access key. {_KEYS}",
    "SignatureDoesNotMatch": f"the secret key is wrong. {_KEYS}",
    "ExpiredToken": "the session token has expired. Sign in again",
}


@cache
def client() -> Any:
    # Many servers other than Amazon's refuse the newer checksums. Uploads send an MD5 instead.
    config = Config(request_checksum_calculation="when_required", retries={"mode": "standard"})
    try:
        return boto3.Session().client("s3", config=config)
    except ValueError:
        raise PlaceError("AWS_ENDPOINT_URL must be like https://HOST or http://HOST:PORT") from None


@contextmanager
def translated() -> Iterator[None]:
    """Raises PlaceError. boto3's own text is not repeated where it could hold a key or a URL."""
    try:
        yield
    except exceptions.ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        raise PlaceError(_CAUSES.get(code, f"the server answered {excerpt(code)}")) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise PlaceError(f"there are no credentials for S3. {_KEYS}") from None
    except exceptions.SSLError:
        raise PlaceError("TLS failed. Check AWS_ENDPOINT_URL and AWS_CA_BUNDLE") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError):
        raise PlaceError(
            "the connection to the server failed. Check the network and AWS_ENDPOINT_URL"
        ) from None
    except exceptions.BotoCoreError as error:  # about a profile, a region or a sign-in
        raise PlaceError(excerpt(str(error), 200).rstrip(".")) from None
