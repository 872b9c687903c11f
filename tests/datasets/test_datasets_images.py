"""Folders of pictures, as untidy as people's are."""

import struct
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from fruitnet.datasets import image_folder, images


@pytest.fixture
def put(tmp_path):
    def put(name, image=None, **options):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (image or Image.new("RGB", (6, 4), "red")).save(path, **options)
        return path

    return put


def test_a_test_folder_that_lacks_a_class_keeps_the_training_labels(put, tmp_path):
    for name in ("train/grape", "train/apple", "train/banana", "test/apple", "test/grape"):
        put(f"{name}/0.png")
    train = image_folder(tmp_path / "train")
    test = image_folder(tmp_path / "test", classes=train.classes)
    assert train.classes == test.classes == ["apple", "banana", "grape"]
    assert (train.y.tolist(), test.y.tolist()) == ([0, 1, 2], [0, 2])
    assert (train.x.shape, train.x.dtype) == ((3, 4, 6, 3), np.uint8)
    with pytest.raises(ValueError, match=r"banana is not one of the classes \['apple', 'grape'\]"):
        image_folder(tmp_path / "train", classes=["apple", "grape"])
    with pytest.raises(ValueError, match="holds splits, not classes"):
        image_folder(tmp_path)


def test_hidden_entries_and_other_files_are_skipped(put, tmp_path):
    for name in ("a/0.png", "a/trip/1.png", ".ipynb_checkpoints/0.png", "a/.old/0.png"):
        put(name)
    put("__MACOSX/a/0.png")
    for name in ("a/._0.png", "a/Thumbs.db", "a/notes.txt", "a/leaflet.pdf", "README.md"):
        (tmp_path / name).write_text("not a picture")
    with pytest.warns(UserWarning, match=r"skipped \(1 \.pdf\), such as .*leaflet"):
        data = image_folder(tmp_path)
    assert (len(data), data.classes) == (2, ["a"])


def test_a_class_has_one_name_however_its_accents_are_stored(put, tmp_path):
    for name in "train/p\xeache", "train/poire", "test/pe\u0302che":
        put(f"{name}/0.png")
    train = image_folder(tmp_path / "train")
    assert image_folder(tmp_path / "test").classes == ["p\xeache"]
    assert image_folder(tmp_path / "test", classes=train.classes).y.tolist() == [1]
    assert image_folder(tmp_path / "train", classes=["poire", "pe\u0302che"]).y.tolist() == [0, 1]


def test_formats_and_extension_case_are_mixed_freely(put, tmp_path):
    for suffix in ("PNG", "JPG", "jpeg", "bmp", "gif", "Tif", "webp", "ppm"):
        put(f"a/0.{suffix}")
    x = image_folder(tmp_path).x
    np.testing.assert_allclose(x, np.broadcast_to([255, 0, 0], (8, 4, 6, 3)), atol=3)


def palette(**info):
    image = Image.new("P", (2, 2), 1)
    image.putpalette([0, 0, 0, 10, 20, 30])
    image.info |= info
    return image


@pytest.mark.parametrize(
    ("suffix", "image", "pixel"),
    [
        ("png", Image.new("1", (2, 2), 1), [255]),
        ("png", Image.new("L", (2, 2), 77), [77]),
        ("png", Image.new("I;16", (2, 2), 100 * 257), [100]),
        ("pgm", Image.new("I;16", (2, 2), 100 * 257), [100]),
        ("tif", Image.new("I;16B", (2, 2), 100 * 257), [100]),
        ("tif", Image.new("F", (2, 2), 0.2), [51]),
        ("png", Image.new("LA", (2, 2), (0, 0)), [255]),
        ("png", Image.new("RGBA", (2, 2), (255, 0, 0, 128)), [255, 127, 127]),
        ("png", palette(), [10, 20, 30]),
        ("png", palette(transparency=1), [255, 255, 255]),
        ("tif", Image.new("CMYK", (2, 2), (255, 0, 0, 0)), [0, 255, 255]),
    ],
)
def test_every_mode_becomes_the_colour_it_shows(put, tmp_path, suffix, image, pixel):
    put(f"a/0.{suffix}", image)
    assert image_folder(tmp_path).x[0, 0, 0].tolist() == pixel


def test_grey_joins_colour_unless_channels_says_otherwise(put, tmp_path):
    put("a/0.png", Image.new("L", (6, 4), 9))
    put("a/1.png")
    assert image_folder(tmp_path).x[:, 0, 0].tolist() == [[9, 9, 9], [255, 0, 0]]
    assert image_folder(tmp_path, channels=1).x[:, 0, 0].tolist() == [[9], [76]]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_photo_taken_sideways_comes_upright(put, tmp_path, suffix):
    upright = np.zeros((32, 16, 3), np.uint8)
    upright[:16] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    put(f"a/0.{suffix}", Image.fromarray(np.rot90(upright)), exif=exif)
    np.testing.assert_allclose(image_folder(tmp_path).x[0], upright, atol=12)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_turned_as_pillow_turns_it(put, tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = put("a/0.png", Image.fromarray(np.arange(6, dtype=np.uint8).reshape(2, 3)), exif=exif)
    with Image.open(path) as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    np.testing.assert_array_equal(image_folder(tmp_path).x[0, ..., 0], expected)


def test_a_fault_in_another_tag_does_not_stop_the_turn(put, tmp_path):
    orientation = struct.pack("<HHII", ExifTags.Base.Orientation, 3, 1, 6)
    resolution_as_text = struct.pack("<HHI4s", ExifTags.Base.XResolution, 2, 4, b"72x")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + resolution_as_text
    put("a/0.jpg", exif=exif + bytes(4))
    assert image_folder(tmp_path).x.shape == (1, 6, 4, 3)


def test_a_picture_with_no_value_for_white_is_refused(put, tmp_path):
    put("a/0.tif", Image.new("I", (2, 2), 200))
    with pytest.raises(ValueError, match=r"0\.tif: its pixels are signed or 32-bit"):
        image_folder(tmp_path)


def test_mixed_sizes_take_the_commonest_or_the_one_asked_for(put, tmp_path):
    for number, size in enumerate([(3, 3), (6, 4), (6, 4), (600, 900)]):
        put(f"a/{number}.bmp", Image.new("L", size, number))
    assert image_folder(tmp_path).x.shape == (4, 4, 6, 1)
    assert image_folder(tmp_path, size=5).x.shape == (4, 5, 5, 1)
    assert image_folder(tmp_path, size=(1, 2)).x.reshape(4, 2).tolist() == [
        [n, n] for n in range(4)
    ]


def test_the_usual_shape_is_that_of_all_the_pictures_and_not_of_a_few(put, tmp_path):
    for n in range(24):  # the first look is at every fourth
        mode, size = ("L", (3, 3)) if n % 4 == 0 else ("RGB" if n == 5 else "L", (6, 4))
        put(f"a/{n:02}.png", Image.new(mode, size))
    assert image_folder(tmp_path).x.shape == (24, 4, 6, 3)


def test_grey_and_colour_pictures_of_one_size_count_together(put, tmp_path):
    for n, (mode, side) in enumerate([("L", 2), ("L", 2), ("L", 5), ("L", 5), ("RGB", 5)]):
        put(f"a/{n}.png", Image.new(mode, (side, side)))
    assert image_folder(tmp_path).x.shape == (5, 5, 5, 3)


def test_too_much_data_is_refused_before_any_is_decoded(put, tmp_path, monkeypatch):
    put("a/0.png")
    monkeypatch.delattr(images, "read_into")
    with pytest.raises(ValueError, match=r"3,000,000,000,000 bytes.*4,000,000,000.*size=64"):
        image_folder(tmp_path, size=10**6)
    with pytest.raises(ValueError, match="72 bytes, above the limit of 71"):
        image_folder(tmp_path, max_bytes=71)


def test_a_phones_heic_photo_is_read_upright(tmp_path, monkeypatch):
    pillow_heif = pytest.importorskip("pillow_heif")
    upright = np.zeros((64, 32, 3), np.uint8)
    upright[:32] = 200, 30, 30
    exif = Image.Exif()
    exif[274] = 6  # the orientation: it must be turned a quarter clockwise
    (tmp_path / "a").mkdir()
    pillow_heif.register_heif_opener()
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a" / "IMG.HEIC", exif=exif.tobytes())
    (read,) = image_folder(tmp_path).x
    assert read.shape == upright.shape and abs(read - upright.astype(float)).mean() < 5
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ValueError, match=r"IMG\.HEIC.*pip install pillow-heif"):
        image_folder(tmp_path)


@pytest.mark.parametrize("name", ["cut.png", "empty.jpg", "phone.heic", "a.HIF", "a.raf", "a.dcm"])
def test_an_unreadable_picture_is_named(put, tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    whole = put("a/0.png", Image.fromarray(noise)).read_bytes()
    (tmp_path / "a" / name).write_bytes(whole[:500] if name == "cut.png" else b"")
    with pytest.raises(ValueError, match=f"cannot read the picture .*{name}"):
        image_folder(tmp_path)


def test_a_folder_of_the_wrong_form_is_explained(put, tmp_path):
    put("a/0.png")
    with pytest.raises(FileNotFoundError, match="nowhere is not a folder"):
        image_folder(tmp_path / "nowhere")
    with pytest.raises(ValueError, match="one subfolder for each class"):
        image_folder(tmp_path / "a")
    (tmp_path / "b").mkdir()
    with pytest.raises(ValueError, match="b has no pictures"):
        image_folder(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"size": 0}, {"size": 2.5}, {"size": (1, 2, 3)}, {"channels": 4}, {"classes": ["a", "a"]}],
)
def test_a_bad_option_is_named(put, tmp_path, options):
    put("a/0.png")
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        image_folder(tmp_path, **options)
