"""One picture file, of any format and mode, as upright 8-bit pixels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageOps

Shape = tuple[int, int, int]

# Pictures that Pillow may not read are listed, so that they raise an error rather than go missing.
UNREADABLE = (".heic", ".heif", ".avif", ".jxl", ".arw", ".cr2", ".cr3", ".dng", ".nef")


def is_picture(name: str) -> bool:
    """Whether a file is named as a picture. Pillow also knows films and documents."""
    if name.lower().endswith((".jpg", ".jpeg", ".png", *UNREADABLE)):
        return True  # without loading every one of Pillow's readers
    kind = Image.registered_extensions().get(os.path.splitext(name)[1].lower(), "")
    return Image.MIME.get(kind, "").startswith("image/")


def shape(path: str) -> Shape:
    """The height, width and channels of a picture once upright, from the file's header."""
    with _opened(path) as image:
        return _shape(image)


def read_into(pixels: np.ndarray, path: str) -> Shape:
    """Fill uint8 (height, width, channels) with a picture, and return the picture's own `shape`."""
    height, width, channels = pixels.shape
    with _opened(path) as image:
        own = _shape(image)
        if image.size != (width, height):  # a JPEG decodes much faster at a fraction of its size
            image.draft(None, (2 * max(height, width),) * 2)
        image.load()
        if image.format != "JPEG" or {"exif", "xmp"} & image.info.keys():
            ImageOps.exif_transpose(image, in_place=True)
        image = _opaque(_eight_bit(image))
        if image.mode != (mode := "L" if channels == 1 else "RGB"):
            image = image.convert(mode)
        if image.size != (width, height):
            image = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
        pixels.data.cast("B")[:] = image.tobytes()
    return own


def _shape(image: Image.Image) -> Shape:
    # A PNG's own getexif decodes every pixel, and a TIFF's size is upright already.
    exif = Image.Image.getexif(image) if "exif" in image.info else {}
    sideways = exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    height, width = image.size if sideways else image.size[::-1]
    return height, width, 1 if Image.getmodebase(image.mode) == "L" else 3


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
