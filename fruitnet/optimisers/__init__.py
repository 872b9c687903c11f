"""Flux's update rules, and the state that they keep."""

from .adam import AdaBelief, Adam, AdaMax, AdamW, AMSGrad, NAdam, OAdam, RAdam
from .chains import MixedPrecision, OptimiserChain
from .descent import AdaDelta, AdaGrad, Descent, Lion, Momentum, Nesterov, RMSProp, Rprop
from .modifiers import AccumGrad, ClipGrad, ClipNorm, SignDecay, WeightDecay
from .state import setup
from .steering import adjust, freeze, thaw

__all__ = [
    "AMSGrad", "AccumGrad", "AdaBelief", "AdaDelta", "AdaGrad", "AdaMax", "Adam", "AdamW",
    "ClipGrad", "ClipNorm", "Descent", "Lion", "MixedPrecision", "Momentum", "NAdam", "Nesterov",
    "OAdam", "OptimiserChain", "RAdam", "RMSProp", "Rprop", "SignDecay", "WeightDecay", "adjust",
    "freeze", "setup", "thaw",
]  # fmt: skip
