"""Times HOG against scikit-image, on the same images and with the same result.

python benchmarks/vision.py
"""

import time

import numpy as np
from skimage.color import rgb2gray
from skimage.feature import hog

import fruitnet as fn


def peer(images: np.ndarray) -> np.ndarray:
    grey = rgb2gray(images) if images.shape[3] == 3 else images[..., 0] / 255
    return np.array([hog(image, 9, (8, 8), (2, 2)) for image in grey])


def compare(name: str, images: np.ndarray) -> None:
    seconds: dict[str, list[float]] = {"fruitnet": [], "scikit-image": []}
    found = {}
    for _ in range(3):
        for who, features in ("fruitnet", fn.vision.hog), ("scikit-image", peer):
            start = time.perf_counter()
            found[who] = features(images)
            seconds[who].append(time.perf_counter() - start)
    ours, theirs = map(min, seconds.values())
    gap = np.abs(found["fruitnet"] - found["scikit-image"]).max(axis=1)
    print(
        f"{name}: fruitnet {ours:.3f} s (first call {seconds['fruitnet'][0]:.2f} s), "
        f"scikit-image {theirs:.3f} s, {theirs / ours:.1f} times as fast; "
        f"{np.mean(gap < 1e-4):.2%} of the images agree to 1e-4"
    )


if __name__ == "__main__":
    photographs = fn.datasets.cifar10("test").x
    compare("10,000 CIFAR-10 photographs", photographs)
    compare("10,000 MNIST digits", fn.datasets.mnist("test").x)
    mosaics = photographs[:6400].reshape(100, 8, 8, 32, 32, 3).transpose(0, 1, 3, 2, 4, 5)
    compare("100 mosaics of 256×256", mosaics.reshape(100, 256, 256, 3))
