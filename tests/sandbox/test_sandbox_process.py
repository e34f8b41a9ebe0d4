import signal
import socket
import subprocess
import sys
import time

import pytest

from odoogate.errors import GateError
from odoogate.sandbox.inside import launch
from odoogate.sandbox.process import Daemon, free_port, poll, run

SLEEP = [sys.executable, "-c", "import time; time.sleep(60)"]


@pytest.fixture
def daemon(tmp_path):
    daemon = Daemon("The server", tmp_path / "server")
    yield daemon
    daemon.stop()


def test_poll_returns_when_the_check_passes_and_gives_up_in_time():
    answers = iter([False, False, True])
    assert poll(lambda: next(answers), timeout=30)
    assert not poll(lambda: False, timeout=0.05)


def test_a_death_at_start_up_fails_at_once_with_its_cause_and_log(daemon):
    daemon.start([sys.executable, "-c", "raise ImportError('no lxml')"])
    began = time.monotonic()
    with pytest.raises(GateError, match="stopped while starting: ImportError: no lxml") as raised:
        daemon.wait_until(lambda: False, timeout=60)
    assert time.monotonic() - began < 20
    assert str(daemon.log) in raised.value.message


def test_a_process_that_never_gets_ready_is_stopped(daemon):
    daemon.start(SLEEP)
    with pytest.raises(GateError, match="not ready after"):
        daemon.wait_until(lambda: False, timeout=0.1)
    assert not daemon.alive()


def test_a_stale_pid_file_never_gets_a_stranger_signalled(daemon):
    with subprocess.Popen(SLEEP, start_new_session=True) as stranger:
        daemon.pid_file.write_text(str(stranger.pid))
        assert not daemon.alive()
        daemon.stop()
        survived = not poll(lambda: stranger.poll() is not None, timeout=0.2)
        stranger.kill()
    assert survived


def test_a_process_that_ignores_the_request_to_stop_is_killed(daemon):
    code = "import signal, time; signal.signal(15, signal.SIG_IGN); print('deaf', flush=True); time.sleep(60)"
    process = daemon.start([sys.executable, "-c", code])
    daemon.wait_until(lambda: "deaf" in daemon.log.read_text(), timeout=30)
    daemon.stop(patience=1)
    assert process.wait() == -signal.SIGKILL


def test_a_daemon_outlives_its_starter_and_holds_none_of_its_pipes(daemon):
    code = (
        "from pathlib import Path; from odoogate.sandbox.process import Daemon;"
        f"Daemon('x', Path({str(daemon.log)!r})).start({SLEEP!r})"
    )
    subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, timeout=30)
    assert daemon.alive()


def test_a_missing_program_is_a_clear_error(tmp_path):
    with pytest.raises(GateError, match=r"Could not clone: .*No such file"):
        run("clone", [tmp_path / "git"], tmp_path / "log")


def test_the_preferred_port_is_taken_only_while_it_is_free():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert free_port(port) != port
    assert free_port(port) == port


def test_odoo_resolves_no_host_but_its_own(monkeypatch):
    asked = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, port: asked.append(host))
    launch.stay_on_loopback()
    socket.getaddrinfo("127.0.0.1", 25)
    with pytest.raises(socket.gaierror, match="does not connect"):
        socket.getaddrinfo("service.invalid", 443)
    assert asked == ["127.0.0.1"]
