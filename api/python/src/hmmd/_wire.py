"""Requests and replies as bytes."""

import io
import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

import numpy as np
from numpy.typing import NDArray

JSON = dict[str, Any]

# Longer than the header of any .npy reply, which has at most two dimensions.
MAX_HEADER_BYTES = 256


@dataclass
class Observations:
    """Rows of numbers, and the service's `layout` of them."""

    array: NDArray[Any]
    layout: JSON = field(default_factory=dict)


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str] = field(default_factory=dict)
    body: Sequence[bytes | memoryview] = ()
    delivered: bool = False  # whether the service may have acted on it


@dataclass
class Reply:
    status: int
    headers: Message
    body: NDArray[np.uint8]

    def json(self) -> Any:
        return json.loads(self.body.tobytes()) if self.body.size else None

    def array(self) -> NDArray[Any]:
        """The .npy file in the body, without a copy."""
        head = io.BytesIO(self.body[:MAX_HEADER_BYTES].tobytes())
        np.lib.format.read_magic(head)
        shape, _, dtype = np.lib.format.read_array_header_1_0(head)
        return self.body[head.tell() :].view(dtype).reshape(shape)


def post(target: str, fields: Mapping[str, Any], observations: Observations | None = None) -> Request:
    """A request in JSON or, with observations, a form whose last part is the array's own memory."""
    text = encode({name: value for name, value in fields.items() if value is not None})
    if observations is None:
        return Request("POST", target, {"Content-Type": "application/json"}, [text])
    boundary = secrets.token_hex(16)

    def opening(name: str, media_type: str) -> bytes:
        headers = f'Content-Disposition: form-data; name="{name}"\r\nContent-Type: {media_type}\r\n'
        return f"\r\n--{boundary}\r\n{headers}\r\n".encode()

    head = io.BytesIO()
    head.write(opening("layout", "application/json") + encode(observations.layout))
    head.write(opening("request", "application/json") + text)
    head.write(opening("observations", "application/x-npy"))
    array = observations.array
    np.lib.format.write_array_header_1_0(head, np.lib.format.header_data_from_array_1_0(array))
    cells = array.ravel("F" if array.flags.fnc else "C").view(np.uint8).data
    body: list[bytes | memoryview] = [head.getvalue(), cells, f"\r\n--{boundary}--\r\n".encode()]
    return Request("POST", target, {"Content-Type": f"multipart/form-data; boundary={boundary}"}, body)


def encode(value: Any) -> bytes:
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":")).encode()


def _plain(value: Any) -> Any:
    """What JSON has in place of a range, or of a value from NumPy or pandas."""
    if isinstance(value, range):
        return list(value)
    if not hasattr(value, "__array__"):
        raise TypeError(f"a field cannot hold a value of type {type(value).__name__}")
    array = np.asarray(value)
    if array.dtype.kind == "f":
        cells = array.astype(float).astype(object)
        cells[np.isnan(array)] = None
        return cells.tolist()
    return array.tolist()
