"""Finding a data set's files: in `$FRUITNET_DATA`, else in the user's cache, else by download.

pooch and requests are imported where they are used, so that local data loads without them.
"""

import csv
import hashlib
import logging
import os
import sys
import tarfile
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from .._util.outputs import drafting

if TYPE_CHECKING:
    import requests

# Rough choices. The first wait is short, so that a lesson on an offline machine soon moves on.
TIMEOUT = (3.0, 20.0)  # seconds to wait for a connection, and for the next bytes
PAUSES = (1.0, 3.0)  # seconds before the second and the third try
_CHUNK_BYTES = 2**16  # written at a time; pooch's own default is only 1,024
_WORTH_RETRYING = (
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.INTERNAL_SERVER_ERROR,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)


class DataUnavailable(OSError):
    """A data set is not on this machine and could not be downloaded."""


@dataclass
class Source:
    """A data set's folder name, the addresses that serve it, and each download's SHA-256."""

    name: str
    mirrors: Sequence[str]
    hashes: dict[str, str]

    def local(self) -> Path | None:
        """The user's own folder for this data set, which is only ever read."""
        root = os.environ.get("FRUITNET_DATA")
        return Path(root).expanduser() / self.name if root else None

    def cache(self) -> Path:
        """The folder that downloads go to."""
        import pooch

        return pooch.os_cache("fruitnet") / self.name

    def folders(self) -> Iterator[Path]:
        """The folders to look in, first choice first."""
        if local := self.local():
            yield local
        yield self.cache()

    def find(self, *names: str) -> Path | None:
        """The first of these files or folders that is on this machine."""
        for folder in self.folders():
            for name in names:
                if (folder / name).exists():
                    return folder / name
        return None

    def fetch(self, file: str, *unpacked: str) -> Path:
        """The path of `file` or of an unpacked form of it, after downloading it if need be."""
        path = self.find(*unpacked, file)
        if path is None:
            return self.download(file)
        return path

    def download(self, file: str) -> Path:
        """Try each mirror. A file takes its name in the cache only once its hash is right."""
        path = self.cache() / file
        failures = []
        for mirror in self.mirrors:
            try:
                _retrieve(mirror + file, self.hashes[file], path)
                return path
            except (OSError, ValueError) as error:
                failures.append(f"{mirror} ({_reason(error)})")
        missing = [name for name in self.hashes if not self.find(name, name.removesuffix(".gz"))]
        raise DataUnavailable(
            f"The {self.name} data is not on this machine, and downloading it failed. "
            f"Get {', '.join(missing)} from {' or '.join(failures)}, and put the files in "
            f"{next(self.folders())} (any folder DIR/{self.name} will do, with FRUITNET_DATA=DIR)."
        )


def _retrieve(url: str, sha256: str, path: Path) -> None:
    """Download one file, and ask again if the server says that it is busy."""
    from requests import HTTPError

    for pause in PAUSES:
        try:
            _retrieve_once(url, sha256, path)
            return
        except HTTPError as error:
            if _status(error) not in _WORTH_RETRYING:
                raise
        time.sleep(pause)
    _retrieve_once(url, sha256, path)


def _retrieve_once(url: str, sha256: str, path: Path) -> None:
    """Download one file, and say so once the server has agreed to send it."""
    import pooch

    def announce(response: requests.Response, **_: object) -> None:
        if response.status_code == HTTPStatus.OK:
            print(f"fruitnet: downloading {url} to {path.parent}", file=sys.stderr)

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    hooks = {"response": announce}
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=_CHUNK_BYTES, hooks=hooks)
    logger = pooch.get_logger()
    logger.addFilter(is_warning)  # pooch would announce a download before it has even connected
    try:
        # A draft gets the usual permissions, whereas pooch's file is readable only by its owner.
        with drafting(path) as draft:
            draft.unlink()
            pooch.retrieve(url, sha256, draft.name, draft.parent, downloader=downloader)
    finally:
        logger.removeFilter(is_warning)


def _reason(error: Exception) -> str:
    """Why a download failed, in a few words."""
    from requests import exceptions

    match error:
        case exceptions.HTTPError():
            return f"answered {_status(error)}"
        case exceptions.SSLError():
            return (
                f"TLS failed: {_first_cause(error)}; if your network has its own certificate, "
                "name that in REQUESTS_CA_BUNDLE"
            )
        case exceptions.ProxyError():
            return "the proxy refused, or could not be reached"
        case exceptions.RequestException():
            return "no connection, or it broke off"
        case ValueError():
            return "sent a file with the wrong checksum"
    return str(error)


def _status(error: requests.HTTPError) -> int | None:
    return None if error.response is None else error.response.status_code


def _first_cause(error: BaseException) -> BaseException:
    """The error at the start of a chain of errors, each raised while handling the one before."""
    if error.__cause__ is not None:
        return _first_cause(error.__cause__)
    if error.__context__ is not None:
        return _first_cause(error.__context__)
    return error


def check_content(content: bytes, sha256: str | None) -> None:
    """Refuse content that lacks this hash, if there is one to go by."""
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise ValueError("its content differs from the published data")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to decode `path` into an error that names the file and the fix."""
    try:
        yield
    except PermissionError:  # the file itself may be sound
        raise
    except (OSError, ValueError, EOFError, csv.Error, zlib.error, tarfile.TarError) as error:
        raise ValueError(
            f"{path} is damaged or is not the right file: {error}. "
            "Replace it with a good copy, or delete it to have it downloaded again."
        ) from error
