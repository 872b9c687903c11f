"""Linear classifiers: logistic regression and the support vector machine.

Start with `model.py`, which holds the whole textbook method. The next two files make estimators
of it, and the rest only reach the same minimum sooner or in less memory.

1. `model.py`: the scores, the two losses, the penalised objective, and its minimisation.
2. `classifiers.py`: the estimators, which standardise the features and choose how to train.
3. `penalty.py`: the default strength of the penalty.
4. `preconditioning.py`: a change of variables for correlated or long-tailed features.
5. `rounds.py`: minimising again and again with a fresh preconditioner, until the loss settles.
6. `row_span.py`: a smaller problem for a table that has far more features than rows.
7. `sparse_form.py`: the two steps that differ for a sparse table.
8. `minibatches.py`: Adam on batches, for a table too large to go through at every step.
"""

from .classifiers import LinearSVM, LogisticRegression

__all__ = ["LinearSVM", "LogisticRegression"]
