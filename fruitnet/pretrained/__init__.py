"""Networks that others have trained on millions of photos, and a way to fill your own."""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .downloads import WeightsUnavailable
    from .images import PrepareImages
    from .pytorch.filling import from_pytorch
    from .resnet import resnet18
    from .transformer import dinov2

__all__ = ["PrepareImages", "WeightsUnavailable", "dinov2", "from_pytorch", "resnet18"]

load_on_first_use(globals())
