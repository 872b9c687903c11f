"""The shape of the project: its imports and its documentation."""

import ast
import re
import runpy
from importlib.util import resolve_name

import matplotlib.pyplot as plt
import pytest
from support import ROOT

ORDER = [
    "_util", "engine", "kernels", "functions", "layers", "optimisers", "training", "storage",
    "tables", "datasets", "plots", "vision", "pretrained", "classic", "pipeline", "recipes",
    "course", "sandbox", "cli", "__main__",
]  # fmt: skip
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imports(path):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way_and_take_no_private_name():
    for path in set((ROOT / "fruitnet").rglob("*.py")) - {ROOT / "fruitnet/__init__.py"}:
        part = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for name in imports(path):
            if name.startswith("fruitnet."):
                assert ORDER.index(name.split(".")[1]) <= ORDER.index(part), f"{path}: {name}"
                assert "._" not in name.replace("._util", ""), f"{path}: {name}"


def test_the_api_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert page == (ROOT / "docs/api.md").read_text("utf-8"), "run python docs/make_api.py"


def anchors(page):
    """The names by which a link can lead to a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    """Blocks marked `python` run in order; `py` marks those that need a cluster or users' files."""
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pooch.retrieve", lambda *_, **__: pytest.fail("an example downloads"))
    for code in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(compile(code, page.name, "exec"), namespace)
    plt.close("all")
