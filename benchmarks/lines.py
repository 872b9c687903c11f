"""Counts lines of code, without blanks, comments or docstrings: python benchmarks/lines.py"""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "fruitnet"
# The files under "Reading the framework" in docs/architecture.md. Of some, only these parts.
READING_PATH = {
    "layers/base.py": None,
    "layers/dense.py": None,
    "layers/containers.py": ["Chain"],
    "functions/losses.py": ["mse", "crossentropy"],
    "layers/graph.py": None,
    "training/gradients.py": None,
    "optimisers/descent.py": ["Descent", "Momentum"],
    "training/updating.py": None,
    "training/step.py": None,
    "training/loop.py": None,
    "training/training.py": None,
}


def lines_of(node):
    return set(range(node.lineno, node.end_lineno + 1))


def count_code(path, only=None):
    """The lines of code in a file, or in those of its classes and functions named in `only`."""
    text = path.read_text("utf-8")
    tree = ast.parse(text)
    stripped = [line.strip() for line in text.splitlines()]
    code = {number for number, line in enumerate(stripped, 1) if line and not line.startswith("#")}
    for node in ast.walk(tree):
        is_definition = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if is_definition and ast.get_docstring(node):
            code -= lines_of(node.body[0])
    if only is None:
        return len(code)
    definitions = {getattr(node, "name", None): node for node in tree.body}
    return sum(len(code & lines_of(definitions[name])) for name in only)


def main():
    counts = {
        "reading path": [count_code(PACKAGE / file, only) for file, only in READING_PATH.items()],
        "engine": map(count_code, (PACKAGE / "engine").rglob("*.py")),
        "whole package": map(count_code, PACKAGE.rglob("*.py")),
    }
    for part, of_files in counts.items():
        print(f"{part:15}{sum(of_files):8,}")


if __name__ == "__main__":
    main()
