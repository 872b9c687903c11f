"""The file format: safetensors with the structure as JSON metadata, or JSON throughout."""

import json
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
import safetensors
import safetensors.numpy

from ..engine.context import needs_python
from ..layers.inspection import refuse_hidden_layers
from .codec import NeedsCode, decode, encode

FORMAT_VERSION = 2

PathLike = str | os.PathLike[str]


def save(model: Any, path: PathLike) -> None:
    """Write a network, an estimator, or lists and dicts of them and of arrays, to one file.

    The file is safetensors, or readable JSON if its name ends in `.json`. It replaces an older
    one only once it is complete.

    >>> path = getfixture("tmp_path") / "model.safetensors"
    >>> fn.save(fn.Dense(2, 3, fn.relu), path)
    >>> fn.load(path)
    Dense(2 => 3, relu)  # 9 parameters
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError("The model comes first, then the path: save(model, path).")
    refuse_hidden_layers(model)
    write(path, model=model)


def load(path: PathLike) -> Any:
    """Read what `save` wrote, or a `Checkpoint`'s model. Nothing in the file is run or imported.

    A model with your own layers or functions needs their code: build it, then use `loadmodel`.
    """
    return read(path, "model")


def write(path: PathLike, **sections: Any) -> None:
    """Write named sections atomically."""
    path = Path(path).expanduser()
    header: dict[str, Any] = {"format": "fruitnet", "version": FORMAT_VERSION}
    arrays: dict[str, np.ndarray] = {}
    for section, content in sections.items():
        header[section], own = encode(content)
        arrays |= {f"{section}.{name}": array for name, array in own.items()}
    if path.suffix.lower() == ".json":
        header["arrays"] = {name: _listed(array) for name, array in arrays.items()}
        write_atomically(path, _readable(header).encode())
        return
    with _replacing(path) as draft:
        try:
            safetensors.numpy.save_file(arrays, draft, {"fruitnet": json.dumps(header)})
        except safetensors.SafetensorError as error:
            raise OSError(f"{path} could not be written: {error}") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Whatever goes wrong, `path` holds either all of its old content or all of the new."""
    with _replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place and the permissions of `path`."""
    path = path.resolve()
    # A folder, since safetensors makes a temporary file of its own beside the one it writes.
    folder = path.with_name(_draft_name(path, secrets.token_hex(8)))
    folder.mkdir(parents=True)
    try:
        (draft := folder / "draft").touch()
        mode = (path if path.exists() else draft).stat().st_mode & 0o777
        draft.chmod(0o600)
        yield draft
        with draft.open("rb+") as file:
            draft.chmod(mode)
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_drafts(path: Path) -> None:
    """Delete what processes left behind when they were killed while writing `path`."""
    path = path.resolve()
    for folder in path.parent.glob(_draft_name(path, "*")):
        shutil.rmtree(folder, ignore_errors=True)


def _draft_name(path: Path, token: str) -> str:
    return f".fruitnet-{zlib.crc32(os.fsencode(path.name)):08x}-{token}.tmp"


def _listed(array: np.ndarray) -> dict[str, Any]:
    values = array.astype(float) if array.dtype == jnp.bfloat16 else array
    if values.dtype.kind == "f" and not np.isfinite(values).all():  # JSON has no word for these
        values = np.where(np.isfinite(values), values.astype(object), values.astype(str))
    return {"dtype": array.dtype.name, "shape": array.shape, "values": values.tolist()}


def _readable(value: Any, indent: str = "") -> str:
    """JSON that is indented, but keeps each row of numbers on one line."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{json.dumps(k)}: {_readable(v, inner)}" for k, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(inner + _readable(v, inner) for v in value) + f"\n{indent}]"
    return json.dumps(value)


def read(path: PathLike, section: str, as_state: bool = False) -> Any:
    """Read one section of a file."""
    needs_python("it reads a file")
    path = Path(path).expanduser()
    header, arrays = _open(path)
    if section not in header:
        raise ValueError(f"{path} is a fruitnet file, but it holds no {section}. Use another path.")
    try:
        if "arrays" in header:
            arrays = {
                name: np.array(a["values"], np.dtype(a["dtype"])).reshape(a["shape"])
                for name, a in header["arrays"].items()
            }
        own = {name.removeprefix(f"{section}."): array for name, array in arrays.items()}
        return decode(header[section], own, as_state)
    except NeedsCode as error:
        raise ValueError(
            f"{path} uses your own {error}, and a file never holds code. Build the model, then "
            "fill it with loadmodel(model, path)."
        ) from None
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"{path} is damaged, or from a newer fruitnet: {error}.") from error


def _open(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with path.open("rb") as file:
        is_json = b"\0" not in file.read(8)  # safetensors starts with a 64-bit length
    header, arrays = None, {}
    try:
        if is_json:
            header = json.loads(path.read_bytes())
        else:
            with safetensors.safe_open(path, "numpy") as tensors:
                if text := (tensors.metadata() or {}).get("fruitnet"):
                    header = json.loads(text)
                    arrays = {name: tensors.get_tensor(name) for name in tensors.keys()}  # noqa: SIM118
    except (ValueError, RecursionError, safetensors.SafetensorError) as error:
        raise ValueError(
            f"{path} is truncated or damaged, or is not a fruitnet file. Copy or save it again."
        ) from error
    if not isinstance(header, dict) or header.get("format") != "fruitnet":
        raise ValueError(f"{path} is not a fruitnet file: load reads only what save wrote.")
    if header.get("version") not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{path} has format version {header.get('version')}, and this fruitnet reads only up "
            f"to {FORMAT_VERSION}. It comes from a newer release: upgrade fruitnet."
        )
    return header, arrays
