"""Where files are kept: on this machine, or on S3."""

from firstcopy.errors import SettingsError
from firstcopy.files.places.base import Place
from firstcopy.files.places.local import LocalPlace
from firstcopy.settings.urls import fault_of_url, is_url


def place_at(path: str) -> Place:
    """Raises SettingsError for a URL that cannot be used. Call it before the path is printed."""
    if not is_url(path):
        return LocalPlace(path)
    if fault := fault_of_url(path):
        raise SettingsError(fault)
    from firstcopy.files.places.s3 import S3Place

    return S3Place(path)
