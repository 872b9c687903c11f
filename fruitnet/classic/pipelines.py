"""Lets `save` and `load` handle the parts of scikit-learn that go around an estimator."""

from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from ..storage.registry import savable

for _cls in Pipeline, StandardScaler, MinMaxScaler, VarianceThreshold:
    savable(_cls)
