"""The named data sets: bundled, local, cached and downloaded from a server on loopback."""

import gzip
import hashlib
import io
import runpy
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
import pytest
from PIL import Image

from fruitnet._util.resources import shipped
from fruitnet.datasets import (
    Dataset,
    DataUnavailable,
    cifar,
    cifar10,
    fashion_mnist,
    files,
    fruit,
    fruit_files,
    fruits,
    idx,
    mnist,
)

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_real_data = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture(autouse=True)
def local(tmp_path, monkeypatch):
    """An empty data folder and an empty cache, with no mirror to turn to."""
    monkeypatch.setenv("FRUITNET_DATA", str(tmp_path / "local"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    for source in (fruits.FRUIT, idx.MNIST, idx.FASHION, cifar.CIFAR):
        monkeypatch.setattr(source, "mirrors", [])
    return tmp_path / "local"


def test_a_subset_keeps_samples_labels_and_classes_together():
    data = Dataset(np.arange(8).reshape(4, 2), np.array([0, 1, 2, 1]), ["a", "b", "c"])
    assert len(data[:3]) == 3
    for subset in (data[1::2], data[[1, 3]], data[data.y == 1]):
        assert subset.x.tolist() == [[2, 3], [6, 7]]
        assert (subset.y.tolist(), subset.classes) == ([1, 1], ["a", "b", "c"])
    with pytest.raises(TypeError, match=r"dataset\.x and dataset\.y"):
        _x, _y = data


@pytest.mark.parametrize("load", [mnist, fashion_mnist, cifar10])
def test_an_unknown_split_is_refused(load):
    with pytest.raises(ValueError, match="split must be one of 'train', 'test'; got 'valid'"):
        load("valid")


def test_loading_fruit_imports_nothing_heavy():
    code = "import sys, fruitnet as fn; fn.datasets.fruit(simulated=True); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jax", "pandas", "PIL", "pooch", "matplotlib"} & set(loaded)


# Fruit


def test_fruit_is_the_red_and_blue_of_the_six_tables():
    data = fruit(simulated=True)
    table = pd.concat(pd.read_csv(path, sep="\t") for path in fruit_files(simulated=True))
    np.testing.assert_allclose(data.x, table[[" red ", " blue"]], rtol=1e-6)
    assert np.bincount(data.y).tolist() == [1465, 490, 980]


def test_the_script_reproduces_the_simulated_tables(tmp_path):
    runpy.run_path(shipped("data") / "simulate_fruit.py")["draw"](tmp_path)
    for path in fruit_files(simulated=True):
        assert (tmp_path / path.name).read_text() == path.read_text()


@needs_real_data
def test_simulated_fruit_resembles_the_real_fruit_and_shares_no_row(monkeypatch):
    monkeypatch.setenv("FRUITNET_DATA", str(SHARED))
    real, simulated = fruit(), fruit(simulated=True)
    np.testing.assert_array_equal(real.y, simulated.y)
    for label in range(3):
        a, b = (
            np.quantile(data.x[data.y == label], [0.1, 0.4, 0.9], 0) for data in (real, simulated)
        )
        np.testing.assert_allclose(a, b, atol=0.01)
    assert set(map(tuple, real.x)).isdisjoint(map(tuple, simulated.x))
    for a, b in zip(fruit_files(), fruit_files(simulated=True), strict=True):
        assert a.read_text().splitlines()[0] == b.read_text().splitlines()[0]
        assert sha256(a.read_bytes()) == fruits.FRUIT.hashes[a.name]


@pytest.fixture
def bananas(local):
    shutil.copytree(shipped("data") / "fruit-simulated", local / "fruit")
    return local / "fruit" / "Banana.dat"


def test_a_table_saved_on_windows_reads_the_same(bananas):
    bananas.write_text(bananas.read_text() + "\n", "utf-8-sig", newline="\r\n")
    np.testing.assert_array_equal(fruit().x, fruit(simulated=True).x)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "\n".join(text.splitlines()[:101]), "100 rows instead of 490"),
        (lambda text: text[:-12], "row 490 has 4 values"),
        (lambda text: "<html>Forbidden</html>", "first line"),
        (lambda text: "", "first line"),
        (lambda text: text.replace("0.", "0,"), "could not convert"),
        (lambda text: text[:-9] + "nan\n", "row 490 has a colour outside"),
    ],
)
def test_a_damaged_table_is_named(bananas, damage, cause):
    bananas.write_text(damage(bananas.read_text()))
    for load in (fruit, fruit_files):
        with pytest.raises(ValueError, match=rf"Banana\.dat is damaged.*{cause}"):
            load()


# MNIST and Fashion-MNIST


def test_the_mnist_sample_has_the_well_known_first_digits():
    train, test = mnist(sample=True), mnist("test", sample=True)
    assert (train.x.shape, train.x.dtype) == ((10_000, 28, 28, 1), np.uint8)
    assert (train.y[:5].tolist(), test.y[:5].tolist()) == ([5, 0, 4, 1, 9], [7, 2, 1, 0, 4])
    assert train.x.flags.writeable


@needs_real_data
@pytest.mark.parametrize(("split", "length"), [("train", 60_000), ("test", 10_000)])
def test_the_sample_is_the_start_of_mnist(monkeypatch, split, length):
    monkeypatch.setenv("FRUITNET_DATA", str(SHARED))
    whole, sample = mnist(split), mnist(split, sample=True)
    assert len(whole) == length
    np.testing.assert_array_equal(whole.x[: len(sample)], sample.x)
    np.testing.assert_array_equal(whole.y[: len(sample)], sample.y)


@pytest.fixture
def digit_images(local, monkeypatch):
    """The sample in the data folder, posing as all of MNIST."""
    folder = shutil.copytree(shipped("data") / "mnist-sample", local / "mnist")
    for file in idx.FILES["test"]:
        content = gzip.decompress((folder / file).read_bytes())
        monkeypatch.setitem(idx.CONTENTS["mnist"], file, sha256(content))
    return folder / idx.FILES["test"][0]


def test_recompressed_and_unpacked_files_are_accepted(digit_images):
    expected, content = mnist("test", sample=True).x, gzip.decompress(digit_images.read_bytes())
    digit_images.write_bytes(gzip.compress(content, 1))
    np.testing.assert_array_equal(mnist("test").x, expected)
    digit_images.unlink()
    digit_images.with_suffix("").write_bytes(content)
    np.testing.assert_array_equal(mnist("test").x, expected)


@pytest.mark.parametrize(
    "damage",
    [
        lambda packed: packed[:5000],
        lambda packed: b"",
        lambda packed: b"<html>Forbidden</html>",
        lambda packed: packed[:500] + bytes(50) + packed[550:],
        lambda packed: gzip.compress(gzip.decompress(packed)[:-1] + b"\x01", 1),
    ],
)
def test_a_damaged_digit_file_is_named(digit_images, damage):
    digit_images.write_bytes(damage(digit_images.read_bytes()))
    with pytest.raises(ValueError, match=r"t10k-images-idx3-ubyte\.gz is damaged.*delete it"):
        mnist("test")


def test_digits_do_not_pass_for_clothes_whose_files_have_the_same_names(
    digit_images, local, monkeypatch
):
    digit_images.parent.rename(local / "fashion-mnist")
    with pytest.raises(ValueError, match="differs from the published data"):
        fashion_mnist("test")
    monkeypatch.setitem(idx.CONTENTS, "fashion-mnist", idx.CONTENTS["mnist"])
    assert fashion_mnist("test").classes[9] == "Ankle boot"


# CIFAR-10

PHOTOS = np.random.default_rng(0).integers(0, 256, (12, 32, 32, 3), np.uint8)
LABELS = [n % 10 for n in range(12)]
BATCHES = {
    f"cifar-10-batches-bin/{name}": b"".join(
        bytes([LABELS[n]]) + b"".join(PHOTOS[n, :, :, colour].tobytes() for colour in range(3))
        for n in (2 * number, 2 * number + 1)
    )
    for number, name in enumerate(cifar.BATCHES["train"] + cifar.BATCHES["test"])
}


def archive(batches=BATCHES):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        for name, content in reversed(batches.items()):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return {cifar.ARCHIVE: packed.getvalue()}


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.mark.parametrize(
    "contents", [archive(), BATCHES, {Path(name).name: BATCHES[name] for name in BATCHES}]
)
def test_cifar_reads_the_archive_packed_or_unpacked(local, contents):
    write(local / "cifar10", contents)
    for split, rows in (("train", slice(10)), ("test", slice(10, 12))):
        np.testing.assert_array_equal(cifar10(split).x, PHOTOS[rows])
        assert cifar10(split).y.tolist() == LABELS[rows]


def test_cifar_reads_a_folder_of_pictures(local):
    (folder := local / "cifar10" / "test" / "frog").mkdir(parents=True)
    Image.fromarray(PHOTOS[0]).save(folder / "0.png")
    data = cifar10("test")
    np.testing.assert_array_equal(data.x, PHOTOS[:1])
    assert (data.y.tolist(), data.classes[6]) == ([6], "frog")


@pytest.mark.parametrize(
    "contents",
    [
        {cifar.ARCHIVE: archive()[cifar.ARCHIVE][:9000]},
        {cifar.ARCHIVE: archive()[cifar.ARCHIVE][:-8] + bytes(8)},
        archive({}),
        {"test_batch.bin": bytes(5000)},
        {"test_batch.bin": b"\xff" * cifar.RECORD},
    ],
)
def test_a_damaged_cifar_file_is_named(local, contents):
    write(local / "cifar10", contents)
    with pytest.raises(ValueError, match=f"{next(iter(contents))} is damaged"):
        cifar10("test")


# Downloads


@pytest.fixture
def server(monkeypatch):
    """Serves the simulated tables as the real ones; a mirror's name says how it behaves."""
    tables = {path.name: path.read_bytes() for path in fruit_files(simulated=True)}
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, behaviour, name = self.path.split("/")
            httpd.requests.append(behaviour)
            if behaviour == "silent":
                finished.wait(10)
                return
            content = b"<html>Sign in</html>" if behaviour == "wrong" else tables[name]
            is_busy = behaviour == "down" or (behaviour == "busy" and len(httpd.requests) % 3)
            self.send_response(503 if is_busy else 403 if behaviour == "forbidden" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:1000] if behaviour == "cut" else content)

        def log_message(self, *_):
            pass

    def use(*behaviours):
        mirrors = [f"http://127.0.0.1:{httpd.server_port}/{name}/" for name in behaviours]
        monkeypatch.setattr(fruits.FRUIT, "mirrors", mirrors)

    monkeypatch.setattr(fruits.FRUIT, "hashes", {name: sha256(tables[name]) for name in tables})
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.requests, httpd.use = [], use
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        finished.set()
        httpd.shutdown()


def test_a_download_moves_on_to_a_good_mirror_and_is_kept(server, local, tmp_path):
    server.use("forbidden", "cut", "wrong", "good")
    np.testing.assert_array_equal(fruit().x, fruit(simulated=True).x)
    assert server.requests == ["forbidden", "cut", "wrong", "good"] * 6
    assert sorted((tmp_path / "cache" / "fruit").iterdir()) == sorted(fruit_files())
    assert len(server.requests) == 24
    assert not local.exists()


def test_local_files_win_and_only_the_missing_one_is_downloaded(server, bananas, tmp_path):
    server.use("good")
    bananas.unlink()
    folders = [path.parent.parent.name for path in fruit_files()]
    assert folders == ["local", "local", "local", "cache", "local", "local"]
    assert server.requests == ["good"]


@pytest.mark.parametrize(
    ("behaviour", "reason"),
    [("forbidden", "403"), ("cut", "broke off"), ("wrong", "checksum"), ("silent", "connection")],
)
def test_a_failed_download_leaves_no_stub(server, tmp_path, monkeypatch, behaviour, reason):
    """A refused or broken download is never cached."""
    server.use(behaviour)
    if behaviour == "silent":
        monkeypatch.setattr(files, "TIMEOUT", 0.1)
    with pytest.raises(DataUnavailable, match=reason):
        fruit()
    assert not list((tmp_path / "cache" / "fruit").iterdir())
    assert server.requests == [behaviour]


def test_a_busy_server_is_asked_again_but_not_for_ever(server, monkeypatch):
    monkeypatch.setattr(files, "PAUSES", (0, 0))
    server.use("down")
    with pytest.raises(DataUnavailable, match="answered 503"):
        fruit()
    assert server.requests == ["down"] * 3
    server.use("busy")
    assert len(fruit()) == 2935


def test_only_a_download_that_begins_is_announced(server, monkeypatch, capsys, caplog):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    server.use("forbidden")
    with pytest.raises(DataUnavailable):
        fruit()
    assert capsys.readouterr().err == ""
    server.use("forbidden", "good")
    fruit()
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 6
    assert all(line.startswith("fruitnet: downloading") and "/good/" in line for line in lines)
    assert not caplog.records
    assert not pooch.get_logger().filters


def test_a_tls_failure_is_called_one(server, monkeypatch):
    monkeypatch.setattr(fruits.FRUIT, "mirrors", [f"https://127.0.0.1:{server.server_port}/good/"])
    with pytest.raises(DataUnavailable, match=r"TLS failed: .*SSL.*REQUESTS_CA_BUNDLE"):
        fruit()


def test_a_download_is_as_readable_as_any_new_file(server, tmp_path):
    server.use("good")
    (tmp_path / "plain").touch()
    assert fruit_files()[0].stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_damaged_file_in_the_cache_is_named(server):
    server.use("good")
    path = fruit_files()[0]
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(ValueError, match=r"cache.*Apple_Golden_1\.dat is damaged"):
        fruit()


@pytest.mark.parametrize(
    ("load", "source"),
    [
        (fruit, fruits.FRUIT),
        (mnist, idx.MNIST),
        (fashion_mnist, idx.FASHION),
        (cifar10, cifar.CIFAR),
    ],
)
def test_offline_the_error_soon_lists_the_files_and_their_place(load, source, local, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(source, "mirrors", [f"http://127.0.0.1:{deaf.getsockname()[1]}/"])
        start = time.monotonic()
        with pytest.raises(DataUnavailable) as caught:
            load()
    assert time.monotonic() - start < 10
    for part in (*source.hashes, *source.mirrors, str(local / source.name)):
        assert part in str(caught.value)
