"""Hidden Markov models in the manner of hmmlearn, fitted by the hmmd service.

    model = hmmd.HMM(2).fit(X)
    states = model.predict(X)

Given no address, the package starts a private hmmd from the PATH, which ends with Python.
"""

from ._client import Client
from ._errors import Error, NotFittedError, ServiceWarning
from ._estimator import HMM, compare
from ._forecast import Forecast

__all__ = ["HMM", "Client", "Error", "Forecast", "NotFittedError", "ServiceWarning", "compare"]
