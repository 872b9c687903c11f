"""Finding a data set's files: in `$FRUITNET_DATA`, else in the user's cache, else by download."""

import csv
import hashlib
import os
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

TIMEOUT = (3.0, 20.0)  # seconds to wait for a connection, and for the next bytes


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
        paths = (folder / name for folder in self.folders() for name in names)
        return next((path for path in paths if path.exists()), None)

    def fetch(self, file: str, *unpacked: str) -> Path:
        """The path of `file` or of an unpacked form of it, after downloading it if need be."""
        return self.find(*unpacked, file) or self.download(file)

    def download(self, file: str) -> Path:
        """Try each mirror. A file takes its name in the cache only once its hash is right."""
        import pooch

        downloader = pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=2**16)
        sha256, cache, failures = self.hashes[file], self.cache(), []
        for mirror in self.mirrors:
            try:
                pooch.retrieve(mirror + file, sha256, file, cache, downloader=downloader)
                return cache / file
            except (OSError, ValueError) as error:
                failures.append(f"{mirror} ({_reason(error)})")
        missing = [f for f in self.hashes if not self.find(f, f.removesuffix(".gz"))]
        raise DataUnavailable(
            f"The {self.name} data is not on this machine, and downloading it failed. "
            f"Get {', '.join(missing)} from {' or '.join(failures)}, and put the files in "
            f"{next(self.folders())} (any folder DIR/{self.name} will do, with FRUITNET_DATA=DIR)."
        )


def _reason(error: Exception) -> str:
    """Why a download failed, in a few words."""
    from requests import HTTPError, RequestException

    if isinstance(error, HTTPError) and error.response is not None:
        return f"answered {error.response.status_code}"
    if isinstance(error, RequestException):
        return "no connection, or it broke off"
    return "sent a file with the wrong checksum" if isinstance(error, ValueError) else str(error)


def check_content(content: bytes, sha256: str | None) -> None:
    """Refuse content that lacks this hash, if there is one to go by."""
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise ValueError("its content differs from the published data")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to decode `path` into an error that names the file and the fix."""
    try:
        yield
    except PermissionError:
        raise
    except (OSError, ValueError, EOFError, csv.Error, zlib.error, tarfile.TarError) as error:
        raise ValueError(
            f"{path} is damaged or is not the right file: {error}. "
            "Replace it with a good copy, or delete it to have it downloaded again."
        ) from error
