"""The private server: one hmmd for each Python process, started on first use."""

import atexit
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading

from ._errors import Error
from ._transport import Transport

FLAGS = [
    "--attached",
    "--listen=127.0.0.1:0",
    "--data-dir=",
    "--log-level=error",
    "--grace=100ms",  # nobody is left to read a job's result
    "--max-kept-jobs=1000",  # a result is read as soon as its job ends
]

NOT_INSTALLED = (
    "there is no program hmmd on the PATH. Install it with `go install github.com/hmmd/hmmd/cmd/hmmd@latest`, "
    "and add the folder bin in `go env GOPATH` to the PATH; or give the address of a service, as client=URL"
)


class Server:
    """A child process, which stops when its standard input closes, and so when this process ends in any way."""

    def __init__(self) -> None:
        program = shutil.which("hmmd")
        if program is None:
            raise Error("not_started", NOT_INSTALLED)
        key = secrets.token_hex(24)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HMMD_")}
        # The log is a file, since a pipe that nobody read would fill up.
        with tempfile.TemporaryFile() as log:
            self._process = _spawn([program, *FLAGS], environment | {"HMMD_API_KEYS": f"python:{key}"}, log.fileno())
            assert self._process.stdout is not None
            try:
                with self._process.stdout as output:
                    address = output.readline().decode().strip()
                if not address:
                    log.seek(0)
                    raise Error("not_started", f"{program} did not start: {log.read().decode(errors='replace')}")
            except BaseException:
                self.stop()
                raise
        self.transport = Transport(address, key)

    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        """In a forked child, this only lets go of the parent's server."""
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._process.kill()  # which spares a process that is not this one's child
        self._process.wait()


def _spawn(command: list[str], environment: dict[str, str], log: int) -> "subprocess.Popen[bytes]":
    """Starts a process outside the terminal's group, so that Ctrl-C does not reach it."""
    windows_flags = 0
    if sys.platform == "win32":
        windows_flags = subprocess.CREATE_NEW_PROCESS_GROUP
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command,
        stdin=pipe,
        stdout=pipe,
        stderr=log,
        env=environment,
        start_new_session=True,
        creationflags=windows_flags,
    )


_lock = threading.Lock()
_server: Server | None = None


def transport() -> Transport:
    """The way to this process's server. One that has died is replaced."""
    global _server
    with _lock:
        if _server is None or not _server.is_running():
            _stop()
            _server = Server()
        return _server.transport


def _stop() -> None:
    global _server
    if _server is not None:
        _server.stop()
        _server = None


def _leave_to_parent() -> None:
    """A forked child must not hold the parent's server open. It starts its own if it needs one."""
    _stop()
    _lock.release()


atexit.register(_stop)
if sys.platform != "win32":
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_leave_to_parent)
