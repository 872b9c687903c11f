"""One picture file, of any format and mode, as upright 8-bit pixels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image

from .._util.text import printable

Shape = tuple[int, int, int]  # height, width and channels

_HEIC = (".heic", ".heics", ".heif", ".hif")
# Pictures that Pillow may not read are listed, so that they raise an error rather than go missing.
_MAYBE_UNREADABLE = (
    *_HEIC, ".avif", ".jxl", ".jxr", ".exr", ".hdr", ".svg",
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mrw", ".nef", ".nrw",
    ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srw", ".x3f",  # cameras' own
    ".dcm", ".dicom", ".nii", ".nii.gz", ".czi", ".nd2", ".svs",  # scanners' and microscopes'
)  # fmt: skip

# What turns a picture upright, for each value of its EXIF orientation.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_UPRIGHT = 1
_SIDEWAYS = (5, 6, 7, 8)
_METADATA = ("exif", "xmp", "XML:com.adobe.xmp")  # where Pillow may find an orientation

# A large picture is first shrunk by a fast, rough method, and only then resized with care.
_DRAFT_MARGIN = 2  # a JPEG is decoded at no less than this many times the final size
_REDUCING_GAP = 3  # Pillow's manual says that from 3 on, the result is mostly as good as without
_DEEP_BITS = 16  # in a grey pixel of more than 8 bits, unless a TIFF file says otherwise


def is_picture(name: str) -> bool:
    """Whether a file is named as a picture, and not as a film or document that Pillow knows."""
    if name.lower().endswith((".jpg", ".jpeg", ".png", *_MAYBE_UNREADABLE)):
        return True  # asking Pillow would load every one of its readers
    _, extension = os.path.splitext(name.lower())
    file_format = Image.registered_extensions().get(extension, "")
    media_type = Image.MIME.get(file_format, "")
    return media_type.startswith("image/")


def shape(path: str) -> Shape:
    """The height, width and channels of a picture once upright, from the file's header."""
    with _opened(path) as image:
        return _shape(image)


def read_into(pixels: np.ndarray, path: str) -> Shape:
    """Fill uint8 (height, width, channels) with a picture, and return the picture's own `shape`."""
    height, width, channels = pixels.shape
    mode = "L" if channels == 1 else "RGB"
    with _opened(path) as image:
        own_shape = _shape(image)
        if image.size != (width, height):  # a JPEG decodes much faster at a fraction of its size
            side = _DRAFT_MARGIN * max(height, width)
            image.draft(None, (side, side))
        image.load()
        turn = _TURNS.get(_orientation(image))
        image = _opaque(_eight_bit(image))
        if turn is not None:
            image = image.transpose(turn)
        if image.mode != mode:
            image = image.convert(mode)
        if image.size != (width, height):
            image = image.resize(
                (width, height), Image.Resampling.BICUBIC, reducing_gap=_REDUCING_GAP
            )
        pixels[...] = np.frombuffer(image.tobytes(), np.uint8).reshape(pixels.shape)
    return own_shape


def _shape(image: Image.Image) -> Shape:
    width, height = image.size
    if _orientation(image) in _SIDEWAYS:
        width, height = height, width
    channels = 1 if Image.getmodebase(image.mode) == "L" else 3
    return height, width, channels


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation. Only this one tag is read, so a fault in any other does no harm."""
    is_turned_by_pillow = image.format == "TIFF"
    has_metadata = any(name in image.info for name in _METADATA)
    if is_turned_by_pillow or not has_metadata:
        return _UPRIGHT
    exif = Image.Image.getexif(image)  # a PNG's own getexif would decode every pixel
    return exif.get(ExifTags.Base.Orientation, _UPRIGHT)


@contextmanager
def _opened(path: str) -> Iterator[Image.Image]:
    if os.fspath(path).lower().endswith(_HEIC):
        _register_heic(path)
    try:
        with Image.open(path) as image:
            yield image
    except Exception as error:  # Pillow's readers fail in many ways on a damaged file
        raise ValueError(
            printable(f"cannot read the picture {path}: {error}.")
            + " Save it again as PNG or JPEG, or remove it."
        ) from error


def _register_heic(path: str) -> None:
    """Teach Pillow the format of phones' photos. Its reader turns them upright by itself."""
    try:
        import pillow_heif
    except ImportError:
        raise ValueError(
            printable(f"cannot read the picture {path}: HEIC needs one more package.")
            + " Run: pip install pillow-heif"
        ) from None
    pillow_heif.register_heif_opener()


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale 16-bit and floating-point greys to bytes. Pillow's own conversion would clip them."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.asarray(image)
    white = _white(image)
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(f"its values run from {values.min()} to {values.max()}, not 0 to {white}")
    scaled = np.rint(values * (255 / white))
    return Image.fromarray(scaled.astype(np.uint8))


def _white(image: Image.Image) -> int:
    """The value that stands for white in a deep or floating-point picture."""
    if image.mode == "F":
        return 1
    if image.mode == "I" and image.format != "PPM":  # Pillow scales any deep PGM to 16 bits
        raise ValueError("its pixels are signed or 32-bit integers, with no agreed value for white")
    tiff_tags = getattr(image, "tag_v2", {})
    bits_per_channel = tiff_tags.get(ExifTags.Base.BitsPerSample, [_DEEP_BITS])
    return 2 ** bits_per_channel[0] - 1


def _opaque(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    background = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(background, image.convert("RGBA"))
