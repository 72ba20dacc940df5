"""hmmlearn is the independent reference: given our parameters, it must give our answers."""

import numpy as np
import pytest
from hmmlearn import hmm

import hmmd

LENGTHS = [70, 30, 100]


def gaussian(covariance_type):
    def make(model):
        peer = hmm.GaussianHMM(2, "full")
        peer.means_, peer.covars_ = model.means_, model.covars_
        return peer

    return {"covariance_type": covariance_type}, lambda random, path: random.normal(path[:, None] * [2, 1]), make


def mixture(covariance_type):
    def make(model):
        peer = hmm.GMMHMM(2, 2, covariance_type=covariance_type.replace("diagonal", "diag"))
        peer.means_, peer.covars_, peer.weights_ = model.means_, model.covars_, model.weights_
        return peer

    fields, draw, _ = gaussian(covariance_type)
    return fields | {"n_components": 2}, draw, make


def poisson(model):
    peer = hmm.PoissonHMM(2)
    peer.lambdas_ = model.lambdas_
    return peer


def categorical(model):
    peer = hmm.CategoricalHMM(2)
    peer.emissionprob_ = model.emissionprob_
    return peer


COVARIANCE_TYPES = ["full", "diagonal", "spherical", "tied"]
CASES = {
    **{name: gaussian(name) for name in COVARIANCE_TYPES},
    **{f"{name} mixture": mixture(name) for name in COVARIANCE_TYPES},
    "poisson": ({"emission_type": "poisson"}, lambda random, path: random.poisson(2 + 4 * path[:, None]), poisson),
    "discrete": (
        {"emission_type": "discrete"},
        lambda random, path: random.binomial(3, 0.2 + 0.6 * path[:, None]),
        categorical,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_calls_on_new_data_agree(case, path):
    fields, draw, make_peer = CASES[case]
    random = np.random.default_rng(1)
    model = hmmd.HMM(2, start="fitted", **fields).fit(draw(random, path), LENGTHS)
    peer = make_peer(model)
    peer.startprob_, peer.transmat_ = model.startprob_, model.transmat_
    X = draw(random, 1 - path)

    assert np.array_equal(model.predict(X, LENGTHS), peer.predict(X, LENGTHS))
    assert np.array_equal(model.decode(X, LENGTHS, "map")[1], peer.decode(X, LENGTHS, "map")[1])
    assert model.decode(X, LENGTHS)[0] == pytest.approx(peer.decode(X, LENGTHS)[0], rel=1e-9)
    for ours, theirs in zip(model.score_samples(X, LENGTHS), peer.score_samples(X, LENGTHS), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-8)
    assert model.filter(X)[49] == pytest.approx(peer.predict_proba(X[:50])[-1], abs=1e-9)
    assert model.log_densities(X).sum() == pytest.approx(peer.score(X))
    drawn, expected = model.sample(5, 0), peer.sample(5, 0)
    assert [(part.shape, part.dtype.kind) for part in drawn] == [(part.shape, part.dtype.kind) for part in expected]
    if case in ("full", "poisson", "discrete"):
        assert model.aic(X, LENGTHS) == pytest.approx(peer.aic(X, LENGTHS))
        assert model.bic(X, LENGTHS) == pytest.approx(peer.bic(X, LENGTHS))


def test_covariances_have_the_shape_that_hmmlearn_gives(rows):
    for covariance_type in COVARIANCE_TYPES:
        model = hmmd.HMM(2, covariance_type=covariance_type).fit(rows)
        peer = hmm.GaussianHMM(2, covariance_type.replace("diagonal", "diag"))
        peer.n_features, peer.covars_ = 2, model.model_["emission"]["covariances"]
        assert np.array_equal(model.covars_, peer.covars_)


def test_new_data_may_begin_in_any_state_by_default(rows):
    model, other = hmmd.HMM(2).fit(rows), rows[20:]
    assert model.predict(other)[0] == 1
    assert model.score(other) > model.score(other, start="fitted") + 3
    assert model.score(rows) == pytest.approx(model.result_["log_likelihood"])
