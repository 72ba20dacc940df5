"""A model's parameters under hmmlearn's names, and in its shapes."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._wire import JSON

Floats = NDArray[np.float64]


class Parameters:
    """Each is read-only, since a change would not reach the service. One that the family lacks is an AttributeError."""

    @property
    def model_(self) -> JSON:
        raise NotImplementedError

    @property
    def startprob_(self) -> Floats:
        return _frozen(self.model_["start"])

    @property
    def transmat_(self) -> Floats:
        return _frozen(self.model_["transition"])

    @property
    def means_(self) -> Floats:
        return _frozen(self._emission("means"))

    @property
    def covars_(self) -> Floats:
        """A whole matrix for each state, as in GaussianHMM. A mixture's have the shapes of GMMHMM."""
        covariances = _frozen(self._emission("covariances"))
        emission = self.model_["emission"]
        if "weights" in emission:
            return covariances
        states, columns = np.shape(emission.get("means") or emission["intercepts"])
        if emission["covariance_type"] in ("diagonal", "spherical"):
            covariances = covariances.reshape(states, -1, 1) * np.eye(columns)
        return np.broadcast_to(covariances, (states, columns, columns))

    @property
    def weights_(self) -> Floats:
        return _frozen(self._emission("weights"))

    @property
    def emissionprob_(self) -> Floats:
        """It has a column for each of `symbols_`."""
        return _frozen(self._emission("probabilities"))

    @property
    def symbols_(self) -> list[str | int]:
        return list(self._emission("symbols"))

    @property
    def lambdas_(self) -> Floats:
        return _frozen(self._emission("rates"))

    @property
    def states_(self) -> list[Hashable]:
        """The states' names, or else their numbers."""
        return list(self.model_.get("state_names") or range(len(self.model_["transition"])))

    def _emission(self, name: str) -> Any:
        model = self.model_
        if name not in model["emission"]:
            raise AttributeError(f"this {model['emission_type']} model has no {name}; see model_['emission']")
        return model["emission"][name]


def _frozen(values: Any) -> Floats:
    array = np.array(values, float)
    array.flags.writeable = False
    return array
