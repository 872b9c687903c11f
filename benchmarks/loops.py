"""The examples' training loops, in fruitnet and in PyTorch, for everyday.py."""

import importlib
import itertools
import sys
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as torch_bce

import fruitnet as fn

sys.path.append(str(Path(__file__).parent.parent / "examples"))


def torch_perceptron(*widths, activation=nn.ReLU):
    *hidden, last = itertools.pairwise(widths)
    layers = [module for sizes in hidden for module in (nn.Linear(*sizes), activation())]
    return nn.Sequential(*layers, nn.Linear(*last))


def perceptrons(*widths):
    """The same multilayer perceptron in fruitnet and in PyTorch."""
    *hidden, last = itertools.pairwise(widths)
    ours = fn.Chain(*(fn.Dense(*sizes, fn.relu) for sizes in hidden), fn.Dense(*last))
    return ours, torch_perceptron(*widths)


def shuffled(x, size, epochs):
    x = torch.from_numpy(x)
    return (x[rows] for _ in range(epochs) for rows in torch.randperm(len(x)).split(size))


def gan():
    """Points on a ring: an 8-32-2 maker against a 2-32-1 critic, 1,000 steps with batches of 64."""
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 6400)
    points = np.float32([np.cos(angles), np.sin(angles)]).T.copy()
    maker, torch_maker = perceptrons(8, 32, 2)
    critic, torch_critic = perceptrons(2, 32, 1)
    maker_opt, critic_opt = fn.setup(fn.Adam(), maker), fn.setup(fn.Adam(), critic)
    bce = fn.logitbinarycrossentropy

    def step(real):
        noise = fn.randn(len(real), 8)
        fake = maker(noise)
        d, (grad,) = fn.withgradient(lambda c: bce(c(real), 1) + bce(c(fake), 0), critic)
        fn.update(critic_opt, critic, grad)
        g, (grad,) = fn.withgradient(lambda m: bce(critic(m(noise)), 1), maker)
        fn.update(maker_opt, maker, grad)
        return {"critic": d, "maker": g}

    def pytorch():
        maker_opt = torch.optim.Adam(torch_maker.parameters(), fused=True)
        critic_opt = torch.optim.Adam(torch_critic.parameters(), fused=True)
        ones, zeros = torch.ones(64, 1), torch.zeros(64, 1)
        for real in shuffled(points, 64, 10):
            fake = torch_maker(torch.randn(len(real), 8))
            critic_opt.zero_grad()
            d = torch_bce(torch_critic(real), ones) + torch_bce(torch_critic(fake.detach()), zeros)
            d.backward()
            critic_opt.step()
            maker_opt.zero_grad()
            torch_bce(torch_critic(fake), ones).backward()
            maker_opt.step()

    loader = fn.DataLoader(points, 64, shuffle=True)
    return lambda: fn.foreach(step, loader, epochs=10, progress=False), {"PyTorch": pytorch}


def vae():
    """MNIST: a 784-256 encoder, 16 latent numbers and a 256-784 decoder, in batches of 64."""
    images = fn.datasets.mnist("train").x.reshape(-1, 784).astype(np.float32) / 255
    encoder, torch_encoder = perceptrons(784, 256, 32)
    decoder, torch_decoder = perceptrons(16, 256, 784)
    model = {"encoder": encoder, "decoder": decoder}
    opt = fn.setup(fn.Adam(), model)

    def loss(model, x):
        mean, log_variance = jnp.split(model["encoder"](x), 2, axis=1)
        z = mean + jnp.exp(log_variance / 2) * fn.randn(*mean.shape)
        error = 784 * fn.logitbinarycrossentropy(model["decoder"](z), x)
        return error + (jnp.exp(log_variance) + mean**2 - 1 - log_variance).sum(1).mean() / 2

    def step(x):
        value, (grad,) = fn.withgradient(lambda m: loss(m, x), model)
        fn.update(opt, model, grad)
        return value

    def pytorch():
        parameters = [*torch_encoder.parameters(), *torch_decoder.parameters()]
        opt = torch.optim.Adam(parameters, fused=True)
        for x in shuffled(images, 64, 1):
            mean, log_variance = torch_encoder(x).chunk(2, 1)
            z = mean + torch.exp(log_variance / 2) * torch.randn_like(mean)
            error = 784 * torch_bce(torch_decoder(z), x)
            divergence = (log_variance.exp() + mean**2 - 1 - log_variance).sum(1).mean() / 2
            opt.zero_grad()
            (error + divergence).backward()
            opt.step()

    loader = fn.DataLoader(images, 64, shuffle=True)
    return lambda: fn.foreach(step, loader, progress=False), {"PyTorch": pytorch}


def against_pytorch(loss, model, torch_loss, torch_model, batches):
    """An example's own loss and model, and their twins, each for one step of Adam a batch."""
    opt = fn.setup(fn.Adam(), model)
    torch_opt = torch.optim.Adam(torch_model.parameters(), fused=True)

    def pytorch():
        for batch in batches:
            torch_opt.zero_grad()
            torch_loss(*map(torch.from_numpy, batch)).backward()
            torch_opt.step()

    return lambda: fn.train(loss, model, batches, opt, progress=False), {"PyTorch": pytorch}


def heat_equation():
    """examples/pinn.py, whose loss takes second derivatives, for 200 steps."""
    pinn = importlib.import_module("pinn")
    net = torch_perceptron(2, pinn.HIDDEN, pinn.HIDDEN, 1, activation=nn.Tanh)

    def u(x, t):
        return net(4 * torch.stack([x, t], -1) - 2)[:, 0]

    def torch_loss(x, t):
        x.requires_grad_()
        t.requires_grad_()
        u_x, u_t = torch.autograd.grad(u(x, t).sum(), (x, t), create_graph=True)
        (u_xx,) = torch.autograd.grad(u_x.sum(), x, create_graph=True)
        x, t = x.detach(), t.detach()
        zero = torch.zeros_like(x)
        initial = sum(a * torch.sin(n * torch.pi * x) for n, a in pinn.MODES.items())
        errors = u_t - pinn.DIFFUSIVITY * u_xx, u(x, zero) - initial, u(zero, t), u(zero + 1, t)
        return sum(error.square().mean() for error in errors)

    batches = list(map(tuple, np.random.default_rng(0).random((200, 2, pinn.BATCH), np.float32)))
    return against_pytorch(pinn.loss, pinn.Temperature(), torch_loss, net, batches)


def ode():
    """examples/neural_ode.py, whose loss runs a solver, for 100 steps."""
    example = importlib.import_module("neural_ode")
    field = torch_perceptron(2, example.HIDDEN, example.HIDDEN, 2, activation=nn.Tanh)
    dt = example.DT

    def torch_loss(state, clip):
        states = []
        for _ in range(example.CLIP):
            k1 = field(state)
            k2 = field(state + dt / 2 * k1)
            k3 = field(state + dt / 2 * k2)
            k4 = field(state + dt * k3)
            state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
            states.append(state)
        return nn.functional.mse_loss(torch.stack(states, 1), clip)

    rng = np.random.default_rng(0)
    starts = rng.random((100, 32, 2), np.float32)
    clips = rng.random((100, 32, example.CLIP, 2), np.float32)
    batches = list(zip(starts, clips, strict=True))
    return against_pytorch(example.loss, example.make_model(), torch_loss, field, batches)


def denoiser():
    """examples/diffusion.py, whose loss draws random numbers, for 200 steps."""
    example = importlib.import_module("diffusion")
    width = example.HIDDEN
    embed_points = nn.Linear(2, width)
    embed_level = nn.Embedding(example.LEVELS, width)
    layers = torch_perceptron(width, width, width, 2)
    signals = torch.tensor(example.SIGNAL, dtype=torch.float32)

    def torch_loss(points):
        levels = torch.randint(example.LEVELS, (len(points),))
        signal = signals[levels, None]
        noise = torch.randn_like(points)
        noisy = signal.sqrt() * points + (1 - signal).sqrt() * noise
        guess = layers(embed_points(noisy).sin() + embed_level(levels))
        return nn.functional.mse_loss(guess, noise)

    points = np.random.default_rng(0).random((200, example.BATCH, 2), np.float32)
    net = nn.ModuleList([embed_points, embed_level, layers])
    batches = [(batch,) for batch in points]
    return against_pytorch(example.loss, example.Denoiser(), torch_loss, net, batches)


def brackets():
    """examples/bidirectional.py, on sequences of different lengths, for 100 steps."""
    example = importlib.import_module("bidirectional")
    embedding = nn.Embedding(len(example.ALPHABET), example.EMBEDDING)
    lstm = nn.LSTM(example.EMBEDDING, example.HIDDEN, batch_first=True, bidirectional=True)
    last = nn.Linear(2 * example.HIDDEN, len(example.VERDICTS))

    def torch_loss(tokens, lengths, labels):
        packed = nn.utils.rnn.pack_padded_sequence(embedding(tokens), lengths, True, False)
        outputs, _ = nn.utils.rnn.pad_packed_sequence(lstm(packed)[0], batch_first=True)
        scores = last(outputs.sum(1) / lengths[:, None])
        return nn.functional.cross_entropy(scores, labels.long())

    samples = example.make_samples(6400, 12, np.random.default_rng(0))
    batches = list(fn.DataLoader(samples, 64, collate=fn.batch_sequence))
    net = nn.ModuleList([embedding, lstm, last])
    return against_pytorch(example.loss, example.make_model(), torch_loss, net, batches)
