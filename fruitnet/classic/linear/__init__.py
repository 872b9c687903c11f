"""Linear classifiers: logistic regression and the support vector machine."""

from .classifiers import LinearSVM, LogisticRegression

__all__ = ["LinearSVM", "LogisticRegression"]
