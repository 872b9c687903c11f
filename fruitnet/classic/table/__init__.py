"""The default models for tables: five small neural networks, whose outputs are averaged.

In textbook form, the method has four steps.

1. Encode each row as numbers near 0.
2. Split the rows into five folds. For each fold, train a network with two hidden layers on the
   other four. Keep the weights at which the loss on the left-out folds was lowest.
3. Calibrate the outputs on the left-out folds.
4. To predict, average the five networks' outputs.

Read the files in this order. The first three hold the method, and the others its details.

    ensemble.py         The networks and their training (steps 2 and 4)
    layers.py           The two layers that the networks are made of
    estimators.py       All four steps, as `TableClassifier` and `TableRegressor`
    features.py         Encoding numbers, text, dates and empty cells (step 1)
    curves.py           Scaling a column of numbers, whatever its outliers
    folds.py            Making the folds, with copies of a row kept together
    validation.py       Scoring on the left-out folds, and stopping early
    calibration.py      Temperature scaling and prediction intervals (step 3)
    outliers.py         Clipping a few extreme labels before regression
    hyperparameters.py  The learning rate, the number of steps and the like
"""
