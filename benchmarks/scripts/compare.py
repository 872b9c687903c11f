"""Five folds of the like estimators, without the boosted trees and the forest."""

import sys

import pandas as pd
from sklearn import dummy, gaussian_process, linear_model, neighbors, neural_network, svm
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

x = pd.read_csv(sys.argv[1])
y = x.pop("target")
models = [
    neural_network.MLPClassifier(),
    linear_model.LogisticRegression(),
    svm.LinearSVC(),
    neighbors.KNeighborsClassifier(),
    dummy.DummyClassifier(),
]
if len(y) * y.nunique() <= 3000:
    models.append(gaussian_process.GaussianProcessClassifier())
for model in models:
    print(cross_val_score(make_pipeline(StandardScaler(), model), x, y).mean())
