"""Running programs: to their end, or in the background, and waiting for them."""

import fcntl
import os
import re
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from odoogate.errors import Code, GateError
from odoogate.sandbox.home import is_locked

Command = Sequence[str | Path]
LOOPBACK = "127.0.0.1"
_ERROR_LINE = re.compile(r"^E: |^[\w.]+(Error|Exception)\b|\b(FATAL|fatal|error):")


def failure(problem: str, log: Path, output: str | None = None) -> GateError:
    """An error that quotes the line of the output, by default of the log, that best names the cause."""
    lines = [line.strip() for line in (tail(log) if output is None else output).splitlines() if line.strip()]
    causes = [line for line in lines if _ERROR_LINE.search(line)] or lines
    cause = f": {causes[-1][:400].rstrip('.')}" if causes else ""
    return GateError(Code.ODOO_UNAVAILABLE, f"{problem}{cause}. See {log}")


def tail(log: Path, size: int = 32_000) -> str:
    if not log.exists():
        return ""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read().decode(errors="replace")


def run(
    what: str,
    command: Command,
    log: Path,
    *,
    stdin: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 1800,
) -> str:
    """Runs a command to its end and returns what it printed. Its error output is added to the log."""
    try:
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=cwd,
            env=env,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise failure(f"Could not {what} within {timeout:g} s", log, "") from None
    except OSError as error:
        raise GateError(Code.ODOO_UNAVAILABLE, f"Could not {what}: {error}.") from None
    with log.open("a", encoding="utf-8") as file:
        file.write(done.stderr)
    if done.returncode:
        raise failure(f"Could not {what}", log, done.stderr)
    return done.stdout


def output_of(command: Command, env: Mapping[str, str] | None = None) -> str | None:
    """What a quick probe printed, or None if it cannot run or fails."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=env, cwd="/", timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.strip()


def poll(check: Callable[[], bool], timeout: float) -> bool:
    """Whether the check came true in time. Every wait in the sandbox goes through here."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not check():
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return True


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, preferred))
        except OSError:
            probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


class Daemon:
    """A background process that outlives its starter.

    It inherits a lock on its own pid file and holds it until it ends. A pid counts only while that lock is
    held, so a file left by a reboot or a kill never gets a stranger signalled.
    """

    def __init__(self, title: str, stem: Path, stop_signal: signal.Signals = signal.SIGTERM) -> None:
        self.title = title
        self.log = stem.with_suffix(".log")
        self.pid_file = stem.with_suffix(".pid")
        self._stop_signal = stop_signal

    def alive(self) -> bool:
        return is_locked(self.pid_file)

    def start(self, command: Command, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
        self.stop()
        with self.pid_file.open("w") as pid_file, self.log.open("w") as log:
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            try:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd="/",
                    env=env,
                    pass_fds=[pid_file.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                raise GateError(Code.ODOO_UNAVAILABLE, f"Could not start {self.title}: {error}.") from None
            pid_file.write(str(process.pid))
        # A starter that lives on must reap it, or a zombie stays behind.
        threading.Thread(target=process.wait, daemon=True).start()
        return process

    def wait_until(self, ready: Callable[[], bool], timeout: float) -> None:
        """Waits for a start-up check, and fails at once if the process dies first."""

        def check() -> bool:
            if not self.alive():
                raise failure(f"{self.title} stopped while starting", self.log)
            return ready()

        if not poll(check, timeout):
            self.stop()
            raise failure(f"{self.title} was not ready after {timeout:g} s", self.log)

    def stop(self, patience: float = 15) -> None:
        for number in (self._stop_signal, signal.SIGKILL):
            self._signal(number)
            if poll(lambda: not self.alive(), patience):
                return
        raise failure(f"{self.title} does not stop", self.log, "")

    def _signal(self, number: signal.Signals) -> None:
        with suppress(FileNotFoundError, ProcessLookupError, ValueError):
            pid = int(self.pid_file.read_text())
            # Its children can hold the lock for a moment after it; only the daemon leads its session.
            if self.alive() and os.getsid(pid) == pid:
                os.kill(pid, number)
