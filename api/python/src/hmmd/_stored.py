"""A model, and its copy on a server."""

import contextlib
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._client import Client, model_path
from ._errors import Error, warn_all
from ._transport import Transport
from ._wire import JSON, Observations, Reply, Request, post

# The life of a copy that is put on a shared service only to be used. One that has expired is put there again.
COPY_LIFETIME_SECONDS = 3600

# The private server's models that nothing uses any more. A finaliser may run anywhere, so it only lists them.
_unused: list[tuple[Transport, str]] = []


class StoredModel:
    """A model's JSON, which is imported whenever the client's server turns out not to have it."""

    def __init__(self, client: Client, model: JSON) -> None:
        self.client = client
        self.model = model
        self._copy: tuple[Transport, str] | None = None

    @classmethod
    def imported(cls, client: Client, model: JSON) -> "StoredModel":
        """Has the service check a model, and keeps it as the service writes it."""
        self = cls(client, model)
        stored = self._import(client._transport())
        self.model = stored["model"]
        warn_all(stored.get("warnings", []))
        return self

    def __getstate__(self) -> JSON:
        shared = self._copy is not None and self.client.url is not None
        return {"client": self.client, "model": self.model, "id": self.id() if shared else None}

    def __setstate__(self, state: JSON) -> None:
        StoredModel.__init__(self, state["client"], state["model"])
        if state["id"] is not None:
            self.adopt(self.client._transport(), state["id"], keep=True)

    def __deepcopy__(self, memo: object) -> "StoredModel":
        return self  # which never changes

    def adopt(self, transport: Transport, model_id: str, keep: bool) -> None:
        """Takes a model on a server for the copy. Unless it is kept, a private server's goes when this object does."""
        self._copy = transport, model_id
        if not keep and self.client.url is None:
            weakref.finalize(self, _unused.append, self._copy)
            delete_unused(self.client, transport)

    def id(self) -> str:
        transport = self.client._transport()
        copy = self._copy
        return copy[1] if copy is not None and copy[0] is transport else str(self._import(transport)["id"])

    def send(self, call: str, fields: Mapping[str, Any] | None = None, data: Observations | None = None) -> Reply:
        """Makes a call on the model: a GET if there are no fields."""

        def make(ids: list[str]) -> Request:
            target = f"{model_path(ids[0])}/{call}"
            return Request("GET", target) if fields is None else post(target, fields, data)

        return send_on_copies([self], make)

    def _import(self, transport: Transport) -> JSON:
        """Only a model that is given a name is meant to stay."""
        keep = "name" in self.model
        lifetime = {} if keep or self.client.url is None else {"lifetime_seconds": COPY_LIFETIME_SECONDS}
        stored: JSON = self.client._send(transport, post("/models", lifetime | self.model)).json()
        self.adopt(transport, stored["id"], keep)
        return stored


def send_on_copies(models: Sequence[StoredModel], make: Callable[[list[str]], Request]) -> Reply:
    """Sends a request that is made of the models' ids. If the server has lost any, they are imported again."""
    client = models[0].client
    try:
        return client._send(client._transport(), make([model.id() for model in models]))
    except Error as error:
        if error.code != "not_found":
            raise
    transport = client._transport()
    return client._send(transport, make([model._import(transport)["id"] for model in models]))


def delete_unused(client: Client, transport: Transport) -> None:
    """Those of another transport were on a server that has died, or that is a parent process's."""
    with contextlib.suppress(IndexError):
        while True:
            owner, model_id = _unused.pop()
            if owner is transport:
                with contextlib.suppress(Error):
                    client._send(transport, Request("DELETE", model_path(model_id)))
