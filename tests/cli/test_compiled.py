"""The commands keep compiled code on the disk, and are right whatever has become of it."""

import os

import pytest
from support import run_python

from fruitnet.cli import compiled

SCRIPT = """
import jax, numpy as np, fruitnet as fn
hits = []
jax.monitoring.register_event_listener(lambda event, **_: hits.append("cache_hits" in event))
fn.seed(0)
model = fn.Chain(fn.Conv((3, 3), 8, 16, fn.relu), fn.flatten, fn.Dense(16 * 14 * 14, 1))
x = np.random.default_rng(0).random((32, 16, 16, 8))
history = fn.train(lambda m, x: (m(x) ** 2).mean(), model, [(x,)] * 3, fn.Adam())
print("RESULT", any(hits), history.losses[-1])
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"FRUITNET_COMPILED": str(tmp_path / "compiled")})
    return tmp_path / "compiled"


def test_the_folder_is_private(folder):
    compiled.keep_compiled_code()
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == str(folder)
    assert folder.stat().st_mode & 0o077 == 0


def test_an_empty_setting_does_not_mean_the_current_folder(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    os.environ["FRUITNET_COMPILED"] = ""
    compiled.keep_compiled_code()
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == str(tmp_path / "fruitnet" / "compiled")


def test_the_users_own_setting_stands(folder):
    os.environ["JAX_COMPILATION_CACHE_DIR"] = "elsewhere"
    compiled.keep_compiled_code()
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == "elsewhere"
    assert not folder.exists()


def test_nothing_is_kept_where_no_folder_can_be_made(folder):
    folder.write_text("a file is in the way")
    compiled.keep_compiled_code()
    assert "JAX_COMPILATION_CACHE_DIR" not in os.environ


def test_a_full_folder_loses_only_compiled_code(folder, monkeypatch):
    monkeypatch.setattr(compiled, "MOST_FILES", 2)
    folder.mkdir()
    names = [f"jit_step-{digit * 64}-cache" for digit in "012"]
    for name in *names[:2], "notes.txt", "my-cache":
        (folder / name).touch()
    compiled.keep_compiled_code()
    assert len(list(folder.iterdir())) == 4
    (folder / names[2]).touch()
    del os.environ["JAX_COMPILATION_CACHE_DIR"]
    compiled.keep_compiled_code()
    assert sorted(file.name for file in folder.iterdir()) == ["my-cache", "notes.txt"]


@pytest.mark.slow
def test_a_second_run_reads_the_disk_and_a_damaged_file_does_no_harm(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    code = (
        "import runpy, sys; from fruitnet.cli import compiled; "
        "compiled.keep_compiled_code(); runpy.run_path(sys.argv[1])"
    )

    def run():
        done = run_python(code, script, FRUITNET_COMPILED=str(tmp_path / "compiled"))
        assert "cache" not in done.stderr
        _, was_read, loss = done.stdout.splitlines()[-1].split()
        return was_read, loss

    was_read, loss = run()
    assert was_read == "False"
    assert run() == ("True", loss)
    for file in (tmp_path / "compiled").iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert run() == ("False", loss)
