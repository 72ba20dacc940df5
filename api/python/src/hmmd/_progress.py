"""A job's progress, on one line that is redrawn."""

import sys

from ._wire import JSON

BAR_WIDTH = 20


class Progress:
    def __init__(self, wanted: bool | None) -> None:
        """By default, it is shown only on a terminal or in a notebook."""
        in_notebook = "ipykernel" in sys.modules
        self._stream = sys.stdout if in_notebook else sys.stderr
        watched = self._stream is not None and (in_notebook or self._stream.isatty())
        self.shown = watched if wanted is None else wanted
        self._width = 0

    def show(self, job: JSON) -> None:
        progress = job["progress"]
        bar = "#" * int(BAR_WIDTH * progress["share_done"])
        stage = progress["stage"].replace("_", " ")
        self._draw(f"[{bar:{BAR_WIDTH}}] {progress['share_done']:4.0%} {progress['elapsed_seconds']:.0f} s, {stage}")

    def clear(self) -> None:
        if self._width:
            self._draw("")
            print(end="\r", file=self._stream, flush=True)

    def _draw(self, line: str) -> None:
        if self.shown:
            print("\r" + line.ljust(self._width), end="", file=self._stream, flush=True)
            self._width = len(line)
