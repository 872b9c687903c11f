"""A GAN and a variational autoencoder, through `foreach` and in PyTorch, for everyday.py."""

import itertools

import jax.numpy as jnp
import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as torch_bce

import fruitnet as fn


def perceptrons(*widths):
    """The same multilayer perceptron in fruitnet and in PyTorch."""
    *hidden, last = itertools.pairwise(widths)
    ours = fn.Chain(*(fn.Dense(*sizes, fn.relu) for sizes in hidden), fn.Dense(*last))
    layers = [module for sizes in hidden for module in (nn.Linear(*sizes), nn.ReLU())]
    return ours, nn.Sequential(*layers, nn.Linear(*last))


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
