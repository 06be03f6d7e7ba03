"""Predicting a patient and a group, beside the simulation that an analyst would write."""

from functools import partial

import numpy as np

import jointutility as ju
from benchmarks.tools import against, seconds
from jointutility.engine.predictive import SIMULATIONS

DRAWS, SIZES, WEIGHTS = 10_000, (1, 100), np.array([10.0, -4.0])
CORRELATION, SD = 0.1, 2.0


def chances(draws):
    """Return the benefit's and the harm's, each as draws × two arms."""
    return np.random.default_rng(draws).beta([[[40, 50]], [[20, 30]]], 50, (2, draws, 2))


def ours(benefit, harm, is_normal):
    study = ju.study_of(*({"Old": side[:, 0], "New": side[:, 1]} for side in (benefit, harm)))
    sds = {"sd_benefit": SD, "sd_harm": SD} if is_normal else {}
    return ju.analyse(study, 10, 4, predict=SIZES, correlation=CORRELATION, **sds).predictions


def yes_no_means(random, benefit, harm, correlation, size):
    both = benefit * harm + correlation * np.sqrt(benefit * (1 - benefit) * harm * (1 - harm))
    cells = np.stack([both, benefit - both, harm - both, 1 - benefit - harm + both], axis=-1)
    return random.multinomial(size, cells) @ [WEIGHTS.sum(), *WEIGHTS, 0] / size


def normal_means(random, benefit, harm, correlation, size):
    variance = SD**2 * (WEIGHTS @ WEIGHTS + 2 * correlation * WEIGHTS.prod())
    return random.normal(WEIGHTS[0] * benefit + WEIGHTS[1] * harm, np.sqrt(variance / size))


def simulation(benefit, harm, is_normal):
    """The same table from as many groups, so that its probabilities are as accurate."""
    random, means = np.random.default_rng(0), normal_means if is_normal else yes_no_means
    own, other = random.integers(len(benefit), size=(2, SIMULATIONS))
    found = []
    for size in SIZES:
        for harms, correlation in (own, CORRELATION), (own, 0), (other, 0):
            old, new = means(random, benefit[own], harm[harms], correlation, size).T
            for values in old, new, new - old:
                limits = np.quantile(values, [0.025, 0.975])
                found.append([values.mean(), values.std(), *limits, (values > 0).mean()])
    return found


def timings():
    for outcomes in "yes/no", "normal":
        arguments = *chances(DRAWS), outcomes == "normal"
        times = seconds(partial(ours, *arguments), partial(simulation, *arguments), budget=2)
        yield f"One patient and 100, {outcomes} outcomes", "A numpy simulation", *times


def run(sizes):
    against(f"Prediction from {DRAWS:,} draws of two arms", timings())
