"""A neural network as a scikit-learn classifier. Start with `model.py`.

1. `model.py`: the layers, and the penalised cross-entropy that `train` minimises.
2. `classifier.py`: the estimator, which standardises the samples and runs the training.
3. `training_length.py`: how many steps to take by default.
4. `prediction.py`: scoring any number of rows with few compilations and little memory.
5. `old_pickles.py`: opening the networks that version 0.1 pickled.
"""

from .classifier import NeuralClassifier
from .old_pickles import fill_old_addresses

__all__ = ["NeuralClassifier"]

fill_old_addresses()
