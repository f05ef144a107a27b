"""Each link's chance of being right, when the linker's probabilities may be off.

A linker can be sure of itself and wrong, as when it takes relatives for one person. So its
probabilities are only the prior, which the data that the links join may overrule.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from samewise.analysis.inference.association import Association
from samewise.core.arrays import Floats

_BANDS = (0.3, 0.45, 0.6, 0.8, 0.9, 0.97)
# The stated rate is believed to within this share of it, except with this probability.
_SPREAD, _ASTRAY = 0.3, 0.005
_HIGHEST = 0.75
# The prior probability of the alternative that no record has two partners, where it arises.
_ALTERNATIVE = 0.3
# The share of an uncontested link's doubt that is left under it, as seen in simulations.
_UNCONTESTED = 1 / 3
# A linkage with fewer stated errors than this had strong evidence, and is taken at its word.
_TRUSTED = 0.005
_FEWEST = 100


@dataclass(frozen=True)
class Calibrated:
    chances: Floats
    # How each probability changes with the share of false links.
    by_rate: Floats
    # The variance of that share, apart from what `influence` accounts for.
    variance: float = 0.0
    # How much each link moved the share, where the links' own data was its source.
    influence: Floats | None = None

    @property
    def rate(self) -> float:
        return 1 - float(self.chances.mean())


def _rescaled(chances: Floats, stated: float, rate: float | Floats) -> Floats:
    """Fewer errors than stated are taken from each link's doubt, and more from its certainty."""
    surer = 1 - (1 - chances) * rate / max(stated, 1e-12)
    return np.where(rate < stated, surer, chances * (1 - rate) / max(1 - stated, 1e-12))


def to_rate(chances: Floats, rate: float, variance: float = 0.0) -> Calibrated:
    """The probabilities, made to agree with a share of false links that is known otherwise."""
    stated = 1 - float(chances.mean())
    found = _rescaled(chances, stated, rate)
    return Calibrated(found, (_rescaled(chances, stated, rate + 1e-6) - found) / 1e-6, variance)


def _prior(stated: float) -> tuple[Floats, Floats]:
    """The rates to try, and each one's prior probability."""
    steps, far = np.linspace(-3, 3, 9), np.linspace(0, _HIGHEST, 26)
    near = stated + _SPREAD * min(stated, 1 - stated) * steps
    believed = softmax(-(steps**2) / 2) * (1 - _ASTRAY)
    return np.append(near, far), np.append(believed, np.full(len(far), _ASTRAY / len(far)))


def calibrated(chances: Floats, alternative: Floats | None, data: Association) -> Calibrated:
    """The posterior mean of each link's probability, over error rates and the `alternative`."""
    stated = 1 - float(chances.mean())
    if stated < _TRUSTED or len(chances) < _FEWEST:
        return to_rate(chances, stated)
    hypotheses = [(chances, 1.0)]
    if alternative is not None:
        hypotheses = [(chances, 1 - _ALTERNATIVE), (alternative, _ALTERNATIVE)]
    first, last = np.digitize(chances, _BANDS), np.digitize(hypotheses[-1][0], _BANDS)
    bands = np.unique(first * (len(_BANDS) + 1) + last, return_inverse=True)[1]
    sizes = np.bincount(bands)

    tried, priors = [], []
    for hypothesis, credence in hypotheses:
        own = 1 - float(hypothesis.mean())
        rates, prior = _prior(own)
        tried.append(_rescaled(np.bincount(bands, hypothesis) / sizes, own, rates[:, None]))
        priors.append(credence * prior)
    means = np.vstack(tried)
    fit, each, places = data.likelihoods(bands, means)
    posterior = softmax(fit + np.log(np.concatenate(priors)))

    rates = 1 - means @ sizes / len(bands)
    leaning = posterior * (rates - posterior @ rates)
    variance = float(leaning @ rates)
    # A link moves a posterior mean by the posterior covariance with its own log likelihood.
    influence = (leaning @ each)[places]
    influence -= (np.bincount(bands, influence) / sizes)[bands]
    return Calibrated(
        (posterior @ means)[bands],
        (leaning @ means)[bands] / max(variance, 1e-12),
        max(variance - float(influence @ influence), 0),
        influence,
    )


def one_partner_each(chances: Floats, competing: Floats) -> Floats | None:
    """The probabilities if no record has two partners; None if that changes little.

    `competing` is the summed probability of each link and its rivals. A linker that allows several
    partners also doubts an uncontested link too much.
    """
    shared = chances / np.maximum(competing, 1)
    if (chances - shared).mean() < 0.01:
        return None
    return np.where(competing > chances + 1e-9, shared, 1 - (1 - chances) * _UNCONTESTED)
