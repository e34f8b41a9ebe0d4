import subprocess
import sys

import pytest

from odoogate.errors import GateError
from odoogate.sandbox import debian, environment, source, templates
from odoogate.sandbox.source import Source


def tree(root, version="17", extra=""):
    (root / "odoo").mkdir(parents=True)
    (root / "odoo" / "release.py").write_text(f"version_info = ({version}, 0, 0, FINAL, 0, '')\n{extra}")
    return root


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """Stands in for Odoo's repository: branch 19.0, with two commits."""
    origin = tree(tmp_path / "origin", "19")
    git = ["git", "-C", origin, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    commit = ["commit", "--allow-empty", "--no-gpg-sign", "-m", "Change"]
    for arguments in (["init", "-b", "19.0"], ["add", "."], commit, commit):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    monkeypatch.setattr(source, "REPOSITORY", origin.as_uri())
    monkeypatch.setattr(debian, "find_mirror", lambda: None)


@pytest.mark.parametrize(
    ("version", "extra", "major", "pythons"),
    [
        ("14", "", 14, ("3.9", "3.8")),
        ("'saas~17'", "", 17, ("3.12", "3.11", "3.10")),
        ("20", "MIN_PY_VERSION = (3, 12)\nMAX_PY_VERSION = (3, 14)\n", 20, ("3.14", "3.13", "3.12")),
    ],
)
def test_a_tree_names_its_version_and_its_pythons(tmp_path, version, extra, major, pythons):
    assert Source.read(tree(tmp_path, version, extra)) == Source(tmp_path, major, pythons)


@pytest.mark.usefixtures("repository")
def test_without_a_debian_mirror_the_source_is_one_shallow_clone(tmp_path):
    steps = []
    found = source.fetch(19, tmp_path, steps.append)
    assert source.fetch(19, tmp_path, steps.append) == found
    assert steps == ["Cloning Odoo 19"]
    assert found.major == 19
    assert subprocess.check_output(["git", "-C", found.root, "rev-list", "--count", "HEAD"]).strip() == b"1"


@pytest.mark.usefixtures("repository")
def test_a_mirror_that_is_not_signed_is_passed_over_for_the_clone(tmp_path, monkeypatch):
    release = tmp_path / "mirror" / "dists" / "sid" / "Release"
    release.parent.mkdir(parents=True)
    release.write_text("Suite: sid\n")
    monkeypatch.setattr(debian, "find_mirror", (tmp_path / "mirror").as_uri)
    steps = []
    assert source.fetch(19, tmp_path, steps.append).major == 19
    assert "Could not read Debian sid's package list" in steps[1]


@pytest.mark.usefixtures("repository")
def test_a_failed_clone_points_to_the_source_option_and_leaves_nothing(tmp_path):
    with pytest.raises(GateError, match=r"--source DIR.*99\.0"):
        source.fetch(99, tmp_path, print)
    assert not (tmp_path / "source").exists()


def test_a_newer_odoo_is_accepted_once_sid_has_moved_on():
    assert debian.choose_package(["odoo-20", "odoo-19"], 19) == "odoo-19"
    assert debian.choose_package(["odoo-21", "odoo-20", "odoo-19-doc"], 19) == "odoo-20"
    with pytest.raises(GateError, match="no package of Odoo 19"):
        debian.choose_package(["odoo-18"], 19)


def test_a_trees_own_requirements_are_used_without_those_that_need_headers(tmp_path):
    (tree(tmp_path) / "requirements.txt").write_text("lxml==5.2.1\npsycopg2==2.9.9\npython-ldap==3.4.4\n")
    wanted = environment.requirements(Source.read(tmp_path))
    assert wanted.split() == ["lxml==5.2.1", "psycopg2-binary<3", "setuptools<70"]


def test_a_python_that_does_not_run_is_passed_over(tmp_path, monkeypatch):
    shim = tmp_path / "python"
    shim.write_text("#!/bin/sh\nexit 127\n")
    shim.chmod(0o755)
    monkeypatch.setattr(environment, "installed_pythons", lambda _versions: [shim, sys.executable])
    assert environment.find_python([f"3.{sys.version_info.minor}"], tmp_path, print) == sys.executable


def test_a_python_that_cannot_be_had_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("UV_OFFLINE", "1")
    with pytest.raises(GateError, match=r"needs Python 3\.1,.*python3\.1 on the PATH"):
        environment.find_python(["3.1"], tmp_path, print)


def test_the_build_reports_the_module_that_it_is_at(tmp_path):
    log = tmp_path / "install.log"
    assert templates.installing(log) is None
    log.write_text("INFO Loading module web (2/75)\nINFO Loading module mail (17/75)\nINFO loading a.xml\n")
    assert templates.installing(log) == "Installing module 17 of 75: mail"
