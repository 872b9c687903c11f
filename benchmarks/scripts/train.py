"""What a scikit-learn user would write for the same model file, report and three plots."""

import sys

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import ConfusionMatrixDisplay, classification_report
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

x = pd.read_csv(sys.argv[1])
y = x.pop("target")
x, x_test, y, y_test = train_test_split(x, y, test_size=0.2, stratify=y, random_state=0)
numbers = make_column_selector(dtype_include="number")
encoder = make_column_transformer(
    (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
    remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
)
model = make_pipeline(encoder, MLPClassifier(random_state=0)).fit(x, y)
predicted = model.predict(x_test)
print(classification_report(y_test, predicted, digits=3))
joblib.dump(model, "peer.joblib")
ConfusionMatrixDisplay.from_predictions(y_test, predicted).figure_.savefig("1.png", dpi=120)
plt.figure()
plt.plot(model[-1].loss_curve_)
plt.savefig("2.png", dpi=120)
pca = PCA(2)
points = pca.fit_transform(encoder.transform(x[:2000]))
across, up = np.meshgrid(*(np.linspace(p.min(), p.max(), 250) for p in points.T))
regions = model[-1].predict(pca.inverse_transform(np.c_[across.ravel(), up.ravel()]))
plt.figure()
plt.contourf(across, up, regions.reshape(up.shape), alpha=0.3)
plt.scatter(*points.T, c=y[:2000])
plt.savefig("3.png", dpi=120)
