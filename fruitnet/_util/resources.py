"""Where the files that ship with fruitnet lie."""

from pathlib import Path


def shipped(name: str) -> Path:
    """The folder `data` or `lessons`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name
