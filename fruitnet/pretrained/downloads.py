"""Finding a network's weights: in a folder that the user names, or on the Hugging Face Hub."""

import os
from pathlib import Path
from typing import NamedTuple

from .._util.text import printable
from .pytorch.modules import opened

_FILE = "model.safetensors"


class WeightsUnavailable(OSError):
    """A pretrained network's weights are not on this computer, and cannot be downloaded."""


class Published(NamedTuple):
    """A network's weights on the Hub."""

    repository: str
    revision: str  # a commit, so that results never change
    first_array: str  # its name tells this network's file from another's

    @property
    def address(self) -> str:
        from huggingface_hub import hf_hub_url

        return hf_hub_url(self.repository, _FILE, revision=self.revision)


RESNET18 = Published(
    "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", "conv1.weight"
)
DINOV2 = Published(
    "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "embeddings.cls_token"
)


def weights_file(network: Published, location: str | os.PathLike[str] | None) -> Path:
    """The safetensors file at `location`; or without one, the downloaded file."""
    if location is None:
        return _downloaded(network)
    files = files_of(network, location)
    if not files:
        raise FileNotFoundError(
            f"{location} has no safetensors file of {network.repository}. "
            f"Download it from {network.address}"
        )
    if len(files) > 1:
        raise ValueError(f"Both {files[0]} and {files[1]} could be the weights. Name one of them.")
    return files[0]


def files_of(network: Published, location: str | os.PathLike[str]) -> list[Path]:
    """The network's safetensors files: `location` itself, or those in it or its subfolders."""
    path = Path(location).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path} is not a file or a folder of weights. Check its name.")
    files = [path]
    if path.is_dir():
        files = sorted([*path.glob("[!.]*.safetensors"), *path.glob("*/[!.]*.safetensors")])
    return [file for file in files if _has_array(file, network.first_array)]


def _has_array(path: Path, name: str) -> bool:
    with opened(path) as file:
        return name in file.keys()  # noqa: SIM118, since it is no dict


def cached(network: Published) -> Path | None:
    """The file, if it has been downloaded before."""
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(network.repository, _FILE, revision=network.revision)
    return Path(path) if isinstance(path, str) else None


def _downloaded(network: Published) -> Path:
    """A file that is already in the Hub's cache is used without any connection."""
    import huggingface_hub as hub

    file = cached(network)
    if file is not None:
        return file
    try:
        # Asked once first, since a download with no connection tries again for half a minute.
        hub.get_hf_file_metadata(network.address, token=False)
        path = hub.hf_hub_download(
            network.repository, _FILE, revision=network.revision, token=False
        )
    except Exception as error:  # the network, the server and the disk each fail in their own way
        raise WeightsUnavailable(
            printable(
                f"The weights of {network.repository} could not be downloaded "
                f"({type(error).__name__}). Connect to the internet, or fetch {network.address} "
                "elsewhere and name its folder as the weights."
            )
        ) from error
    return Path(path)
