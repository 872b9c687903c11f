"""One picture file, of any format and mode, as upright 8-bit pixels."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageOps

# Pillow also registers films and documents, which are left out. The pictures that it cannot read
# are put in, so that they raise an error rather than go missing.
SUFFIXES = (
    *(
        suffix
        for suffix, kind in Image.registered_extensions().items()
        if Image.MIME.get(kind, "").startswith("image/")
    ),
    *(".heic", ".heif", ".avif", ".jxl", ".arw", ".cr2", ".cr3", ".dng", ".nef"),
)


def shape(path: str) -> tuple[int, int, int]:
    """The height, width and channels of a picture once upright, from the file's header."""
    with _opened(path) as image:
        # A PNG's own getexif decodes every pixel, and a TIFF's size is upright already.
        exif = Image.Image.getexif(image) if "exif" in image.info else {}
        sideways = exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        height, width = image.size if sideways else image.size[::-1]
        return height, width, 1 if Image.getmodebase(image.mode) == "L" else 3


def read(path: str, height: int, width: int, channels: int) -> np.ndarray:
    """The picture as uint8 (height, width, channels)."""
    with _opened(path) as image:
        # A JPEG decodes several times faster at a fraction of its size.
        image.draft(None, (2 * max(height, width),) * 2)
        ImageOps.exif_transpose(image, in_place=True)
        image = _opaque(_eight_bit(image))
        if image.mode != (mode := "L" if channels == 1 else "RGB"):
            image = image.convert(mode)
        if image.size != (width, height):
            image = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
        return np.frombuffer(image.tobytes(), np.uint8).reshape(height, width, channels)


@contextmanager
def _opened(path: str) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(
            f"cannot read the picture {path}: {error}. Save it again as PNG or JPEG, or remove it."
        ) from error


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale 16-bit and floating-point greys to bytes; Pillow's own conversion would clip them."""
    if not image.mode.startswith(("I", "F")):
        return image
    values, white = np.asarray(image), 1 if image.mode == "F" else 65535
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(f"its values run from {values.min()} to {values.max()}, not 0 to {white}")
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))


def _opaque(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
