"""The same predictions as a table, from train.py's model."""

import sys

import joblib
import pandas as pd

model, x = joblib.load("peer.joblib"), pd.read_csv(sys.argv[1])
table = pd.DataFrame(model.predict_proba(x))
table.insert(0, "prediction", model.classes_[table.to_numpy().argmax(1)])
table.to_csv("peer.csv", index=False, float_format="%.7g")
