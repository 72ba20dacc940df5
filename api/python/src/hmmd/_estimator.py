"""The estimator."""

import json
import math
import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._client import Client, model_path
from ._data import Data, Rows, Schema, covariate_lists, gather_groups, held_out_fields, like_input, read
from ._errors import NotFittedError, warn, warn_all
from ._forecast import Forecast, read_forecast
from ._parameters import Parameters
from ._sample import read_sample, seed_of
from ._stored import StoredModel, send_on_copies
from ._summary import summarise
from ._transport import Transport
from ._wire import JSON, Reply, Request, encode, post


class HMM(Parameters):
    """A hidden Markov model, in the manner of hmmlearn and scikit-learn.

    Any further keyword is a field of POST /fit, such as `covariance_type`, `state_range` or `name`.
    `start` says where later calls begin their sequences; "fitted" does as hmmlearn does.
    `client` is a Client or a service's address, and by default the private server.

    X has a row for each observation, with sequences end to end and their `lengths` beside it. Every method
    that takes X also takes `covariates`, and any field of its call.
    """

    def __init__(
        self,
        n_hidden_states: int | None = None,
        emission_type: str | None = "gaussian",
        *,
        start: str | ArrayLike | None = None,
        client: Client | str | None = None,
        **fields: Any,
    ) -> None:
        self.n_hidden_states = n_hidden_states
        self.emission_type = emission_type
        self.start = start
        self.client = client
        self._stored: StoredModel | None = None
        self._result: JSON | None = None
        self._pandas_dimensions: int | None = None  # of the training data, which a sample is made like
        self._set(fields)

    def __repr__(self) -> str:
        given = [f"{name}={value!r}" for name, value in self.get_params().items() if value is not None]
        return f"{type(self).__name__}({', '.join(given)})"

    # scikit-learn's protocol.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name == name.strip("_")}

    def set_params(self, **params: Any) -> Self:
        """`start` and `client` take effect at once, and the others at the next fit."""
        self._set(params)
        if "client" in params and self._stored is not None:
            self._stored = StoredModel(_client_of(self.client), self._stored.model)
        return self

    def _set(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            if name != name.strip("_") or hasattr(type(self), name):
                raise ValueError(f"{name} is not a parameter")
            setattr(self, name, value)

    def __sklearn_is_fitted__(self) -> bool:
        return self._stored is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, allow_nan=True, categorical=True, string=True)
        return Tags(estimator_type="density_estimator", target_tags=TargetTags(required=False), input_tags=inputs)

    # Getting a model.

    def fit(self, X: Rows, lengths: ArrayLike | None = None, *, covariates: Any = None, labels: Any = None) -> Self:
        """Fits the model. `labels` has the known states, with None or NaN for the rest.

        `covariates` is a DataFrame or a dict of columns. If X is a DataFrame, both may instead name columns of it.
        """
        request = self._fit_request()
        if request.get("per_group"):
            raise ValueError("per_group gives many models, so it needs fit_groups")
        request["include"] = list(dict.fromkeys([*request.get("include", []), "model"]))
        data = read(X, lengths, Schema.of_request(request), covariates, labels)
        request |= held_out_fields(request, data.observations.layout.get("columns"))
        client = _client_of(self.client)
        transport = client._transport()
        result = client._fit(transport, request | data.fields, data.observations)["result"]
        self._stored, self._result = StoredModel(client, result["model"]), result
        self._stored.adopt(transport, result["model_id"], keep="name" in result)
        self._pandas_dimensions = None if data.index is None else X.ndim
        warn_all(result["warnings"])
        return self

    def fit_groups(
        self, X: Rows, by: Hashable, *, covariates: Sequence[str] | None = None, labels: str | None = None
    ) -> dict[Hashable, Self]:
        """Fits an estimator like this one to each group of a DataFrame, as one job.

        `by`, `covariates` and `labels` name columns. A group that cannot be fitted is left out, with a warning.
        """
        request = self._fit_request() | {"per_group": True}
        rows, lengths = gather_groups(X, by)
        data = read(rows, list(lengths.values()), Schema.of_request(request), covariates, labels)
        data.observations.layout["names"] = [str(group) for group in lengths]
        data.split_lists()
        client = _client_of(self.client)
        transport = client._transport()
        job = client._fit(transport, request | data.fields, data.observations)
        fitted = {}
        for group, outcome in zip(lengths, job["groups"], strict=True):
            if "error" in outcome:
                warn(outcome["error"]["code"], f"the group {group!r} is left out: {outcome['error']['detail']}")
                continue
            estimator = type(self)(**self.get_params() | {"name": outcome["name"]})
            fitted[group] = estimator._open(client, transport, outcome["model_id"])
            estimator._pandas_dimensions = 2
            for warning in outcome["result"]["warnings"]:
                warn(warning["code"], f"in the group {group!r}, {warning['message']}")
        return fitted

    @classmethod
    def open(cls, reference: str, client: Client | str | None = None, **params: Any) -> Self:
        """Opens a stored model by its id, or the newest of a name. It stays with that version."""
        connection = _client_of(client)
        opened = cls(client=client, **params)._open(connection, connection._transport(), reference)
        return opened._describe_model()

    @classmethod
    def from_model(cls, model: Mapping[str, Any], client: Client | str | None = None, **params: Any) -> Self:
        """Takes a model as POST /models does, with arrays for any of its lists, or a reply that holds one."""
        estimator = cls(client=client, **params)
        given = json.loads(encode(model))
        estimator._stored = StoredModel.imported(_client_of(client), given.get("model", given))
        estimator._result = given if "log_likelihood" in given else given.get("result")
        return estimator._describe_model()

    @classmethod
    def load(cls, path: str | os.PathLike[str], client: Client | str | None = None, **params: Any) -> Self:
        """Reads a model that `save` or the command line wrote."""
        return cls.from_model(json.loads(Path(path).read_bytes()), client, **params)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model alone, as JSON that POST /models takes. A pickle keeps the parameters and the result too."""
        Path(path).write_bytes(encode(self.model_) + b"\n")

    def _fit_request(self) -> JSON:
        params = self.get_params().items()
        return {name: value for name, value in params if value is not None and name not in ("start", "client")}

    def _open(self, client: Client, transport: Transport, reference: str) -> Self:
        stored = client._send(transport, Request("GET", model_path(reference))).json()
        self._stored = StoredModel(client, stored["model"])
        self._stored.adopt(transport, stored["id"], keep=True)
        self._result = stored.get("result")
        return self

    def _describe_model(self) -> Self:
        self.n_hidden_states, self.emission_type = len(self.states_), self.model_["emission_type"]
        return self

    # What was fitted. Parameters has the rest.

    @property
    def model_(self) -> JSON:
        """The model as the service writes it."""
        return self._fitted().model

    @property
    def model_id_(self) -> str:
        """Its id on the client's server, where it is put if need be."""
        return self._fitted().id()

    @property
    def result_(self) -> JSON:
        """The whole result of the fit."""
        self._fitted()
        if self._result is None:
            raise AttributeError("this model came without the result of its fit")
        return self._result

    def _fitted(self) -> StoredModel:
        if self._stored is None:
            raise NotFittedError("this HMM has no model yet; call fit first")
        return self._stored

    # Using the model.

    def predict(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> Rows:
        """The most probable path of states."""
        reply, data = self._call("decode", X, lengths, fields | {"format": "npy"})
        return like_input(_array(reply), data.index, ["state"])

    def decode(
        self, X: Rows, lengths: ArrayLike | None = None, algorithm: str = "viterbi", **fields: Any
    ) -> tuple[float, Rows]:
        """The log-probability of a path and the data together, and that path. `algorithm` may be "posterior"."""
        if algorithm == "viterbi":
            reply, data = self._call("decode", X, lengths, fields | {"format": "npy"})
            return float(reply.headers["X-Log-Probability"]), like_input(_array(reply), data.index, ["state"])
        algorithm = "posterior" if algorithm == "map" else algorithm  # hmmlearn's name
        reply, data = self._call("decode", X, lengths, fields | {"algorithm": algorithm})
        sequences = _json(reply)["sequences"]
        states = np.concatenate([sequence["states"] for sequence in sequences], dtype=np.int32)
        total = sum(_number(sequence["log_probability"], -math.inf) for sequence in sequences)
        return total, like_input(states, data.index, ["state"])

    def predict_proba(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> Rows:
        """Each state's probability at each row, given the whole sequence."""
        reply, data = self._call("decode", X, lengths, fields | {"format": "npy", "include": ["probabilities"]})
        return like_input(_array(reply), data.index, self.states_)

    def filter(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> Rows:
        """Each state's probability at each row, given only the rows up to it."""
        reply, data = self._call("filter", X, lengths, fields | {"format": "npy"})
        return like_input(_array(reply), data.index, self.states_ + list(fields.get("include", [])))

    def score(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> float:
        """The log-likelihood, which is −inf for impossible data."""
        return _number(self.request("score", X, lengths, **fields)["log_likelihood"], -math.inf)

    def score_samples(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> tuple[float, Rows]:
        """The results of `score` and `predict_proba`, as in hmmlearn."""
        return self.score(X, lengths, **fields), self.predict_proba(X, lengths, **fields)

    def log_densities(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> Rows:
        """The log-density of each row, given those before it."""
        reply, data = self._call("score", X, lengths, fields | {"format": "npy", "include": ["log_densities"]})
        return like_input(_array(reply), data.index, ["log_density"])

    def tail_probabilities(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> Rows:
        """The probability of a row at least as surprising as each, given those before it."""
        reply, data = self._call("score", X, lengths, fields | {"format": "npy", "include": ["tail_probabilities"]})
        return like_input(_array(reply), data.index, ["tail_probability"])

    def aic(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> float:
        return _number(compare([self], X, lengths, **fields)["models"][0]["aic"], math.inf)

    def bic(self, X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> float:
        return _number(compare([self], X, lengths, **fields)["models"][0]["bic"], math.inf)

    def forecast(
        self, X: Rows, horizon: int, lengths: ArrayLike | None = None, *, future_covariates: Any = None, **fields: Any
    ) -> Forecast:
        """Predicts so many steps after each sequence. A regular index goes on into them."""
        if future_covariates is not None:
            fields["future_covariates"] = covariate_lists(future_covariates)
        reply, data = self._call("forecast", X, lengths, fields | {"horizon": horizon})
        return read_forecast(_json(reply), data, self.model_, self.states_)

    def sample(
        self,
        n_samples: int = 1,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
        *,
        covariates: Any = None,
        **fields: Any,
    ) -> tuple[Rows, Rows]:
        """Draws a sequence: its rows, which are like the training data, and its states."""
        random_state = self.get_params().get("seed") if random_state is None else random_state
        request: JSON = {"seed": seed_of(random_state), "start": self.start, "format": "npy"}
        if "lengths" not in fields:
            request["length"] = n_samples
        if covariates is not None:
            request["covariates"] = covariate_lists(covariates)
        reply = self._fitted().send("sample", request | fields)
        return read_sample(reply.array(), self.model_, self._pandas_dimensions)

    def summary(self) -> str:
        """A report of the fit, the states and the transitions."""
        return summarise(self.model_, self._result, self._fitted().send("marginals").json(), self.states_)

    def request(self, call: str, X: Rows = None, lengths: ArrayLike | None = None, **fields: Any) -> JSON:
        """Makes any POST on the model, such as "diagnose" or "effects", and returns its reply as it is."""
        return _json(self._fitted().send(call, fields) if X is None else self._call(call, X, lengths, fields)[0])

    def _call(self, call: str, X: Rows, lengths: ArrayLike | None, fields: JSON) -> tuple[Reply, Data]:
        data = self._read(X, lengths, Schema.of_model(self.model_), fields, takes_start=call != "uncertainty")
        return self._fitted().send(call, data.fields, data.observations), data

    def _read(self, X: Rows, lengths: ArrayLike | None, schema: Schema, fields: JSON, takes_start: bool) -> Data:
        """The data, with all the fields of its request. X holds raw values, unless those say otherwise."""
        data = read(X, lengths, schema, fields.get("covariates"), fields.get("labels"))
        defaults = {"transform": self.model_.get("input", {}).get("transform")}
        if takes_start and fields.get("continuation") is None and fields.get("continuations") is None:
            defaults["start"] = self.start
        return replace(data, fields=defaults | fields | data.fields)


def compare(models: Sequence[HMM], X: Rows, lengths: ArrayLike | None = None, **fields: Any) -> JSON:
    """Scores data under several models, and returns the reply of POST /compare. It takes the first model's `start`."""
    if not models:
        raise ValueError("there are no models to compare")
    stored = [model._fitted() for model in models]
    if len({each.client.url for each in stored}) > 1:
        raise ValueError("the models must have the same service; set_params(client=...) moves one")
    schemas = [Schema.of_model(each.model) for each in stored]
    covariates = list(dict.fromkeys(name for schema in schemas for name in schema.covariates))
    data = models[0]._read(X, lengths, replace(schemas[0], covariates=covariates), fields, takes_start=True)
    return _json(send_on_copies(stored, lambda ids: post("/compare", data.fields | {"models": ids}, data.observations)))


def _client_of(client: Client | str | None) -> Client:
    return client if isinstance(client, Client) else Client(client)


def _json(reply: Reply) -> JSON:
    value: JSON = reply.json()
    warn_all(value.get("warnings", []))
    return value


def _array(reply: Reply) -> NDArray[Any]:
    for code in reply.headers.get_all("X-Warning", []):
        warn(code, "the same call through HMM.request gives the details")
    return reply.array()


def _number(value: float | None, if_null: float) -> float:
    return if_null if value is None else float(value)
