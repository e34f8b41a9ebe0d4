"""`odoogate doctor` names what is wrong, and the setting that mends it."""

import socket

import pytest
from support.proxy import Hold, answer
from typer.testing import CliRunner

from odoogate.cli.app import app


def doctor(*flags, **variables):
    result = CliRunner().invoke(app, ["doctor", *flags], env=variables, catch_exceptions=False)
    lines = result.stdout.splitlines()
    assert result.exit_code == lines[-1].startswith("FAIL")
    assert variables.get("ODOO_API_KEY", "\0") not in result.output
    return lines


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


@pytest.mark.on("19-json2", "14")
def test_a_sound_connection_passes_every_check(odoo):
    lines = doctor(**odoo.environment("seller"))
    assert all(line.startswith("ok ") for line in lines)
    assert f"ok    server: Odoo {odoo.version}.0 over {odoo.transport}" in lines


@pytest.mark.parametrize(
    ("variables", "finding"),
    [
        ({}, "ODOO_URL and ODOO_API_KEY must be set"),
        ({"ODOO_URL": "ftp://acme.example"}, "ODOO_URL must look like"),
        ({"ODOOGATE_TIMEOUT": "1h"}, "in the environment must be a number of seconds"),
    ],
)
def test_settings_that_cannot_be_used_are_a_finding(variables, finding):
    (line,) = doctor(**variables)
    assert line.startswith("FAIL  INVALID_CONFIG")
    assert finding in line


def test_nothing_listens(closed_port):
    lines = doctor(ODOO_URL=f"127.0.0.1:{closed_port}", ODOO_API_KEY="hunter2")
    assert f"cannot connect to 127.0.0.1:{closed_port}. Check ODOO_URL" in lines[-1]


def test_the_named_certificates_are_missing(closed_port, tmp_path):
    variables = {"ODOO_API_KEY": "hunter2", "SSL_CERT_FILE": str(tmp_path / "absent.pem")}
    assert "SSL_CERT_FILE" in doctor(ODOO_URL=f"https://127.0.0.1:{closed_port}", **variables)[-1]


@pytest.mark.on("19-json2")
def test_each_fault_names_its_setting(odoo):
    for variables, finding in (
        ({"ODOO_URL": odoo.running.url.replace("http:", "https:"), "no_proxy": "*"}, "start with http://"),
        ({"ODOO_URL": odoo.running.url + "/shop"}, "Check that ODOO_URL is Odoo's own address"),
        ({"ODOO_API_KEY": "0123456789" * 4}, "set ODOO_API_KEY"),
        ({"ODOO_DB": "nowhere"}, "Set ODOO_DB"),
        ({"ODOO_USERNAME": "bookkeeper"}, "Correct ODOO_USERNAME"),
        ({"ODOO_COMPANY_ID": "9999"}, "ODOO_COMPANY_ID 9999 is not one of this user's: My Company"),
        ({"ODOOGATE_POLICY": "standrd"}, "standard"),
    ):
        line = doctor(**{**odoo.environment("seller"), **variables})[-1]
        assert line.startswith("FAIL")
        assert finding in line


@pytest.mark.on("19-json2")
def test_faults_on_the_way_name_their_layer(odoo, proxy):
    variables = {**odoo.environment("seller"), "ODOO_URL": proxy.url}
    proxy.fault(answer(502), times=3)
    assert "Odoo may be down" in doctor(**variables)[-1]
    proxy.fault(answer(303, headers={"Location": "/web/database/selector"}))
    assert "a redirect to another page" in doctor(**variables)[-1]
    proxy.fault(silence := Hold())
    assert "firewall" in doctor("--timeout", "0.2", **variables)[-1]
    silence.release()


@pytest.mark.on("19-json2")
def test_a_policy_that_leaves_the_user_nothing(odoo, policy_file):
    policy = policy_file('[models."purchase.order"]\naccess = "read"')
    assert "can read no model" in doctor("--policy", str(policy), **odoo.environment("employee"))[-1]


def test_a_variable_that_loses_to_the_config_file_is_named(home, closed_port):
    home.mkdir()
    (home / "config.toml").write_text(f'url = "http://127.0.0.1:{closed_port}"\napi_key = "k"\ntimeout = 5')
    lines = doctor(ODOO_URL=f"http://127.0.0.1:{closed_port}/", ODOO_API_KEY="another", ODOOGATE_TIMEOUT="5")
    assert lines[1].startswith("warn")
    assert lines[1].endswith("beats the environment, so these are not used: ODOO_API_KEY.")
