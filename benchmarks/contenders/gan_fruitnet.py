"""The DCGAN in fruitnet."""

import numpy as np
from workloads.gan import BATCH, BETAS, DEEP, LEAK, RATE, SHALLOW, SIDE, TrainedGAN

import fruitnet as fn

from .devices import for_fruitnet


def as_maps(x):
    return x.reshape(-1, SIDE, SIDE, DEEP)


def leaky(x):
    return fn.leakyrelu(x, LEAK)


def new_generator(weights):
    grow = np.flip(weights["grow"], (0, 1))  # ConvTranspose flips its kernel, as Conv does
    draw = np.flip(weights["draw"], (0, 1))
    return fn.Chain(
        fn.Dense(weights["project"], False),
        as_maps,
        fn.BatchNorm(DEEP, fn.relu),
        fn.ConvTranspose(grow, False, stride=2, pad=1),
        fn.BatchNorm(SHALLOW, fn.relu),
        fn.ConvTranspose(draw, True, fn.tanh, stride=2, pad=1),
    )


def new_discriminator(weights):
    return fn.Chain(
        fn.CrossCor(weights["look"], True, leaky, stride=2, pad=1),
        fn.CrossCor(weights["shrink"], False, stride=2, pad=1),
        fn.BatchNorm(DEEP, leaky),
        fn.flatten,
        fn.Dense(weights["score"]),
    )


def discriminator_loss(discriminator, real, fake):
    on_real = fn.logitbinarycrossentropy(discriminator(real), 1)
    return on_real + fn.logitbinarycrossentropy(discriminator(fake), 0)


def trainer(job, images, noise):
    data = for_fruitnet((images, noise))

    def train(weights):
        generator = fn.trainmode(new_generator(weights))
        discriminator = fn.trainmode(new_discriminator(weights))
        generator_opt = fn.setup(fn.Adam(RATE, BETAS), generator)
        discriminator_opt = fn.setup(fn.Adam(RATE, BETAS), discriminator)

        def generator_loss(fake):
            return fn.logitbinarycrossentropy(discriminator(fake), 1)

        def step(real, noise):
            fake, back = fn.pullback(lambda m: m(noise), generator)  # once, for both halves
            (grad,) = fn.gradient(lambda m: discriminator_loss(m, real, fake), discriminator)
            fn.update(discriminator_opt, discriminator, grad)
            (slopes,) = fn.gradient(generator_loss, fake)
            (grad,) = back(slopes)
            fn.update(generator_opt, generator, grad)

        fn.foreach(step, fn.DataLoader(data, BATCH), progress=False)
        generator[0].weight.block_until_ready()

        def scores(real, noise):
            return discriminator(real), discriminator(generator(noise))

        return TrainedGAN(scores, lambda: fn.testmode(generator))

    return train
