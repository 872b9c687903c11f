"""As train.py, with CatBoost. The second argument names its class."""

import sys

import catboost
import matplotlib.pyplot as plt
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import train_test_split

x = pd.read_csv(sys.argv[1])
y = x.pop("target")
text = [name for name in x if x[name].dtype.kind not in "biuf"]
x[text] = x[text].fillna("missing")
x, x_test, y, y_test = train_test_split(x, y, test_size=0.2, random_state=0)
make = getattr(catboost, sys.argv[2])
model = make(cat_features=text, verbose=False, allow_writing_files=False).fit(x, y)
predicted = model.predict(x_test).ravel()
model.save_model("peer.cbm")
if sys.argv[2] == "CatBoostRegressor":
    print(metrics.root_mean_squared_error(y_test, predicted))
    plt.scatter(y_test[:2000], predicted[:2000])
else:
    print(metrics.classification_report(y_test, predicted))
    metrics.ConfusionMatrixDisplay.from_predictions(y_test, predicted)
plt.savefig("1.png", dpi=120)
plt.figure()
plt.plot(*model.get_evals_result()["learn"].values())
plt.savefig("2.png", dpi=120)
plt.figure()
plt.barh(x.columns, model.feature_importances_)
plt.savefig("3.png", dpi=120)
