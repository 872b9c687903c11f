"""`python -m fruitnet` is the `fruitnet` command."""

from .cli import main

if __name__ == "__main__":
    main()
