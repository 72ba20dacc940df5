"""Seeded problems for compare.py, each in hmmd's terms and in hmmlearn's."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from hmmlearn import hmm

STAYING = 0.95


@dataclass(frozen=True)
class Shape:
    family: str  # discrete, poisson, or a Gaussian's covariance type
    states: int
    width: int  # columns, or symbols
    rows: int
    sequences: int = 1
    components: int = 1

    @property
    def emission_type(self) -> str:
        return "gaussian" if self.family in ("diagonal", "full", "tied") else self.family

    def __str__(self) -> str:
        parts = f" in {self.sequences}" if self.sequences > 1 else ""
        mixture = f" mixture of {self.components}" if self.components > 1 else ""
        return f"{self.family}{mixture}, width {self.width}, K={self.states}, T={self.rows}{parts}"


class Problem:
    """Data from a sticky chain, and a model that is near the one that made it."""

    def __init__(self, shape: Shape, random: np.random.Generator) -> None:
        self.shape, states, width = shape, shape.states, shape.width
        self.lengths = [shape.rows // shape.sequences] * shape.sequences
        self.start = np.full(states, 1 / states)
        self.transition = 0.85 * np.eye(states) + 0.15 / states
        moves = random.integers(1, states, shape.rows) * (random.random(shape.rows) > STAYING)
        path, ranks = moves.cumsum() % states, np.arange(states)[:, None]
        self.data: Any
        self.emission: dict[str, Any]
        if shape.family == "discrete":
            table = random.dirichlet(np.full(width, 3), states)
            draws = np.array([random.choice(width, shape.rows, p=row) for row in table])
            self.data = draws[path, np.arange(shape.rows)][:, None]
            self.emission = {"probabilities": 0.9 * table + 0.1 / width}
        elif shape.family == "poisson":
            rates = 4 + 6 * ranks + random.random((states, width))
            self.data, self.emission = random.poisson(rates[path]), {"rates": 1.1 * rates}
        else:
            means = 2 * ranks + random.random((states, width))
            centres, leading, self.emission = means[path], [states], {}
            if (components := shape.components) > 1:
                means = components * means[:, None] + 2 * np.arange(components)[:, None]
                centres, leading = means[path, random.integers(0, components, shape.rows)], [states, components]
                self.emission["weights"] = np.full(leading, 1 / components)
            self.data = random.normal(centres).round(6)
            unit = np.ones(width) if shape.family == "diagonal" else np.eye(width)
            copies = leading[:-1] if shape.family == "tied" else leading
            self.emission |= {"means": means + 0.3, "covariances": np.tile(unit, copies + [1] * unit.ndim)}

    def sequences(self) -> list[Any]:
        rows = self.data.ravel() if self.data.shape[1] == 1 else self.data
        return [part.tolist() for part in np.split(rows, self.shape.sequences)]

    def _form(self) -> dict[str, Any]:
        """The members that a fit's request and a model's emission have in common."""
        if self.shape.family == "discrete":
            return {"symbols": list(range(self.shape.width))}
        form = {"covariance_type": self.shape.family, "n_components": self.shape.components}
        return form if self.shape.emission_type == "gaussian" else {}

    def params(self) -> dict[str, Any]:
        emission = self._form() | {name: values.tolist() for name, values in self.emission.items()}
        return {"start": self.start.tolist(), "transition": self.transition.tolist(), "emission": emission}

    def fit_request(self) -> dict[str, Any]:
        model = {"emission_type": self.shape.emission_type, "n_hidden_states": self.shape.states}
        return self._form() | model | {"sequences": self.sequences()}

    def _blank_peer(self, **options: Any) -> Any:
        options |= {"n_components": self.shape.states, "implementation": "scaling"}
        if self.shape.family == "discrete":
            return hmm.CategoricalHMM(n_features=self.shape.width, **options)
        if self.shape.family == "poisson":
            return hmm.PoissonHMM(**options)
        options["covariance_type"] = self.shape.family.replace("diagonal", "diag")
        if self.shape.components > 1:
            return hmm.GMMHMM(n_mix=self.shape.components, **options)
        return hmm.GaussianHMM(**options)

    def peer(self, **options: Any) -> Any:
        """hmmlearn's copy of the model, without its prior on covariances, so that updates are the textbook's."""
        peer = self._blank_peer(init_params="", **options)
        peer.startprob_, peer.transmat_ = self.start.copy(), self.transition.copy()
        if self.shape.components == 1:  # a mixture's default is no prior
            peer.covars_prior = 0
        names = {"probabilities": "emissionprob_", "rates": "lambdas_", "means": "means_", "covariances": "covars_"}
        peer.n_features = self.shape.width
        for name, values in self.emission.items():
            setattr(peer, names.get(name, name + "_"), values.copy())
        return peer

    def update_peer(self, updates: int) -> Any:
        return self.peer(n_iter=updates, tol=-math.inf).fit(self.data, self.lengths)

    def search_peer(self, starts: int) -> float:
        """The best log-likelihood of hmmlearn's own starts, each with hmmd's default stopping rule."""
        best = -math.inf
        for seed in range(starts):
            with contextlib.suppress(ValueError):  # a start can degenerate
                peer = self._blank_peer(n_iter=500, tol=1e-6, random_state=seed).fit(self.data, self.lengths)
                best = max(best, peer.score(self.data, self.lengths))
        return best
