"""Finds the regimes of the Nile's flow: python3 examples/nile.py http://127.0.0.1:8080"""

import json
import sys
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen


def post(url: str, file: bytes, **fields: str | int) -> Any:
    try:
        with urlopen(Request(f"{url}?{urlencode(fields)}", file, {"Content-Type": "text/csv"})) as reply:
            return json.load(reply)
    except HTTPError as refusal:
        sys.exit(json.load(refusal)["detail"])


def main(service: str) -> None:
    file = Path(__file__).with_name("nile.csv").read_bytes()
    fit = post(f"{service}/fit", file, emission_type="gaussian", n_hidden_states=2, index="year")["result"]
    path = post(f"{service}/models/{fit['model_id']}/decode", file, include="segments")
    for segment in path["sequences"][0]["segments"]:
        print(f"{segment['first_label']} to {segment['last_label']}: state {segment['state']}")


if __name__ == "__main__":
    main(sys.argv[1])
