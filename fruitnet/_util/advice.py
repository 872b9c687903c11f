"""What to say to someone who writes what PyTorch, Keras, scikit-learn or an older Flux expects."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from .signatures import signature_of


def _each(advice: dict[str, str]) -> dict[str, str]:
    return {name: text for names, text in advice.items() for name in names.split()}


NAMES = _each({
    "Linear": "Use Dense(n_in, n_out, act).",
    "Sequential": "Use Chain(layer, ...).",
    "Module Model": "Subclass Layer.",
    "nn optim": "Layers, losses and optimisers are at the top level: fn.Dense, fn.mse, fn.Adam.",
    "SGD": "Use Descent(eta), or Momentum(eta, rho).",
    "CrossEntropyLoss": "Use logitcrossentropy(scores, onehotbatch(labels, classes)).",
    "train_test_split": "Use splitobs((x, y), at=0.8).",
    "throttle": "Pass every=n to train, and its callbacks run every n steps.",
    "epochs": "Pass epochs=n to train.",
    "LogisticRegression LinearSVM KNNClassifier PCA": "The estimators are in fn.classic.",
    "KNeighborsClassifier": "Use fn.classic.KNNClassifier(k).",
    "fit compile train": "Train with fn.train(loss, model, data, opt).",
    "predict forward": "Call the model: model(x).",
    "parameters": "Use fn.trainables(model).",
    "eval no_grad": "There is no need: Dropout and gradients are active only in training.",
    "zero_grad": "There is no need: each fn.gradient starts from zero.",
    "add append": "Make a new chain: fn.Chain(*model, layer).",
    "save state_dict": "Use fn.save(model, path).",
    "to cuda": "Models are on the GPU already if there is one. See fn.gpu and fn.cpu.",
    "trainable requires_grad": "To stop training a layer, use fn.freeze(opt[0]) on a setup state.",
    "W b": "A built-in layer keeps its arrays in .weight and .bias.",
})  # fmt: skip
KEYWORDS = _each({
    "lr learning_rate": "The learning rate is eta, as in Adam(eta=0.01).",
    "momentum": "The momentum is rho, as in Momentum(eta=0.01, rho=0.9).",
    "betas eps weight_decay": "These are beta, epsilon and, in AdamW, lambda_.",
    "batch_size batchsize": "Batches come from the data: DataLoader((x, y), batchsize=32).",
    "cb": "Pass callbacks=f, where f takes the run, and every=n.",
    "activation": "Give the function after the sizes: Dense(2, 4, fn.relu).",
    "kernel_size padding": "Write Conv((3, 3), n_in, n_out, act, pad=1).",
    "num_layers": "Stack recurrent layers in a Chain: Chain(LSTM(8, 16), LSTM(16, 16)).",
    "bidirectional": "Write Bidirectional(LSTM(8, 16), LSTM(8, 16)).",
    "batch_first return_sequences": "Sequences are always (samples, time, features), in and out.",
    "num_heads": "The number of heads is nheads.",
    "n_neighbors": "The number of neighbours is k.",
    "C": "The penalty is l2; a larger one gives a simpler model, as a smaller C does.",
})  # fmt: skip


def no_attribute(owner: str, name: str) -> AttributeError:
    """The error for a name that does not exist, with what to write instead if that is known."""
    advice = f". {NAMES[name]}" if name in NAMES else ""
    return AttributeError(f"{owner} has no attribute {name!r}{advice}")


def advised[F: Callable[..., Any]](f: F) -> F:
    """Make the error for an unknown keyword of `f` say what to write instead."""

    @wraps(f)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            return f(*args, **keywords)
        except Exception as error:
            drop_jax_note(error)
            if error.__traceback__ and not error.__traceback__.tb_next:  # the call itself failed
                unknown = keywords.keys() - signature_of(f).parameters.keys()
                advice = [KEYWORDS[name] for name in sorted(unknown) if name in KEYWORDS]
                error.add_note(" ".join(advice) or f"It takes {_parameters(f)}.")
            raise

    return cast(F, call)


def _parameters(f: Callable[..., Any]) -> str:
    parameters = signature_of(f).parameters.values()
    shown = [p.name + "=…" * (p.kind is p.KEYWORD_ONLY) for p in parameters if p.name != "self"]
    return f"({', '.join(shown)})"


def drop_jax_note(error: Exception) -> None:
    """Let an error end in its own message, and not in JAX's remark on the frames that it hid."""
    notes = getattr(error, "__notes__", [])
    notes[:] = [note for note in notes if "JAX_TRACEBACK_FILTERING" not in note]
