"""The file format: safetensors with the structure as JSON metadata, or JSON throughout."""

import json
import os
import textwrap
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
import safetensors
import safetensors.numpy
from safetensors import SafetensorError

from .._util.arrays import is_float
from .._util.outputs import SAVED_FILE, writing
from .._util.text import printable
from ..engine.context import needs_python
from ..layers.inspection import refuse_hidden_layers
from .decoding import NeedsCode, decode
from .encoding import Json, encode

FORMAT_VERSION = 4
# A safetensors file starts with its header's length in this many bytes. Any real length leaves some
# of them zero, and JSON text has no zero bytes, so they tell the two formats apart.
_LENGTH_BYTES = 8
_LONGEST_QUOTE = 300  # characters of a file's own text in an error

PathLike = str | os.PathLike[str]


def save(model: object, path: PathLike) -> None:
    """Write a network, an optimiser state, an estimator, arrays, or lists and dicts of those.

    The file is safetensors, or readable JSON if its name ends in `.json`. It replaces only an
    earlier file of fruitnet's, and only once it is complete.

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

    A model with your own layers or functions needs their code, and an optimiser state needs its
    model. Build those, then use `loadmodel`.
    """
    return read(path, "model")


def write(path: PathLike, **sections: object) -> None:
    """Write named sections, such as `model`. The file appears only once it is complete."""
    path = Path(path).expanduser()
    header: dict[str, Json] = {"format": "fruitnet", "version": FORMAT_VERSION}
    arrays: dict[str, np.ndarray] = {}
    for section, content in sections.items():
        encoded, section_arrays = encode(content)
        header[section] = encoded
        for name, array in section_arrays.items():
            arrays[f"{section}.{name}"] = array
    with writing(path, SAVED_FILE) as draft:
        if path.suffix.lower() == ".json":
            header["arrays"] = {name: _array_to_json(array) for name, array in arrays.items()}
            draft.write_bytes(_indented_json(header).encode())
            return
        try:
            safetensors.numpy.save_file(arrays, draft, {"fruitnet": json.dumps(header)})
        except SafetensorError as error:
            raise OSError(f"{path} could not be written: {error}") from error


def _array_to_json(array: np.ndarray) -> Json:
    values = array.astype(float) if array.dtype == jnp.bfloat16 else array
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        # JSON has no NaN or infinity, so they are written as text.
        values = np.where(np.isfinite(values), values.astype(object), values.astype(str))
    return {"dtype": array.dtype.name, "shape": array.shape, "values": values.tolist()}


def _array_from_json(entry: dict[str, Any]) -> np.ndarray:
    dtype = np.dtype(str(entry["dtype"]))
    is_number = dtype.kind in "biu" or is_float(dtype)
    if not is_number:  # an item of any other type could take any amount of memory
        raise ValueError(f"an array has the type {dtype}, which is no number")
    values = np.array(entry["values"], float if dtype == jnp.bfloat16 else dtype)
    return values.astype(dtype, copy=False).reshape(entry["shape"])


def _indented_json(value: Json, indent: str = "") -> str:
    """JSON that is indented, but keeps each row of numbers on one line."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [
            f"{inner}{json.dumps(key)}: {_indented_json(item, inner)}"
            for key, item in value.items()
        ]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        lines = [inner + _indented_json(item, inner) for item in value]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return json.dumps(value)


def read(path: PathLike, section: str, as_state: bool = False) -> Any:
    """Read one section of a file. With `as_state`, layers and the user's objects become dicts."""
    needs_python("it reads a file")
    path = Path(path).expanduser()
    header, arrays = _open(path)
    if section not in header:
        raise ValueError(f"{path} is a fruitnet file, but it holds no {section}. Use another path.")
    try:
        for name, entry in header.get("arrays", {}).items():  # only a JSON file has these
            arrays[name] = _array_from_json(entry)
        section_arrays = {name.removeprefix(f"{section}."): array for name, array in arrays.items()}
        return decode(header[section], section_arrays, as_state)
    except NeedsCode as error:
        raise ValueError(
            f"{path} uses your own {_quoted(error)}, and a file never holds code. Build the "
            "model, then fill it with loadmodel(model, path)."
        ) from None
    except Exception as error:  # a damaged file can make decoding fail in any way at all
        raise ValueError(
            f"{path} is damaged, or from a newer fruitnet: {_quoted(error).rstrip('.')}."
        ) from error


def _quoted(from_file: object) -> str:
    return printable(textwrap.shorten(str(from_file), _LONGEST_QUOTE))


def _open(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A file's header and its binary arrays, after checking its format and version."""
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is a folder, a pipe or a device. Give the name of a saved file.")
    with path.open("rb") as file:
        start = file.read(_LENGTH_BYTES)
    try:
        if b"\0" in start:
            header, arrays = _open_safetensors(path)
        else:
            header = _open_json(path, start)
            arrays = {}
    except (AttributeError, RecursionError, TypeError, ValueError, SafetensorError) as error:
        raise ValueError(
            f"{path} is truncated or damaged, or is not a fruitnet file. Copy or save it again."
        ) from error
    if not isinstance(header, dict) or header.get("format") != "fruitnet":
        raise ValueError(f"{path} is not a fruitnet file: load reads only what save wrote.")
    if header.get("version") not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{path} has format version {_quoted(header.get('version'))}, and this fruitnet reads "
            f"only up to {FORMAT_VERSION}. It comes from a newer release: upgrade fruitnet."
        )
    return header, arrays


def _open_json(path: Path, start: bytes) -> Json:
    """The file's JSON, or None if its first bytes show that it is something else."""
    if start.strip() and b"{" not in start:  # it may be a large table, so it is not read
        return None
    return json.loads(path.read_bytes())


def _open_safetensors(path: Path) -> tuple[Json, dict[str, np.ndarray]]:
    """The header and the arrays. The header is None if another program wrote the file."""
    with safetensors.safe_open(path, "numpy") as tensors:
        metadata = tensors.metadata()
        if metadata is None or "fruitnet" not in metadata:
            return None, {}
        names = tensors.keys()
        return json.loads(metadata["fruitnet"]), {name: tensors.get_tensor(name) for name in names}
