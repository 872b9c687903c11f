"""A report on train.py's model."""

import sys

import joblib
import pandas as pd
from sklearn.metrics import classification_report

model, x = joblib.load("peer.joblib"), pd.read_csv(sys.argv[1])
print(classification_report(x.pop("target"), model.predict(x), digits=3))
