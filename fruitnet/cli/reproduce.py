"""`fruitnet reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def reproduce(
    name: Annotated[str | None, Argument(help="A recipe's name.")] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="The seed of the random numbers.")] = 0,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="mnist or fashion-mnist.  [default: mnist]")
    ] = None,
    published: Annotated[
        bool, Option("--published", help="Use the original settings instead of the tuned ones.")
    ] = False,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="For mnist-vptree: l2, l1 or linf.  [default: l2]")
    ] = None,
    network: Annotated[
        Path | None, Option(metavar="FILE", help="Reuse the network that an earlier run saved.")
    ] = None,
    validation: Annotated[
        bool, Option("--validation", help="Score held-out training images, not the test images.")
    ] = False,
    small: Annotated[
        bool, Option("--small", help="A quick trial on 2,000 images; offline, for MNIST.")
    ] = False,
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for the plots and the network.")
    ] = Path("fruitnet-results"),
) -> None:
    """List the recipes, or run one and compare its error with the published one."""
    from .. import recipes

    if name is None:
        width = max(map(len, recipes.RECIPES))
        for each, recipe in recipes.RECIPES.items():
            print(f"{each:{width}}  {recipe.title}")
        print("\nRun one with: fruitnet reproduce NAME")
        return
    recipes.reproduce(
        name,
        seed=seed,
        dataset=dataset,
        published=published,
        metric=metric,
        network=network,
        validation=validation,
        small=small,
        out=out,
    )
