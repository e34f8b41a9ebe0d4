"""Odoo's own virtual environment, on a Python that its version runs on."""

import hashlib
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from uv import find_uv_bin

from odoogate.errors import Code, GateError
from odoogate.files import read_text
from odoogate.sandbox.home import Progress
from odoogate.sandbox.process import Command, output_of, run
from odoogate.sandbox.source import Source

SHIPPED = Path(__file__).parent / "requirements"


def prepare(source: Source, folder: Path, progress: Progress) -> Path:
    """The environment's Python. It is built on first use, and again when its Python or its needs change."""
    venv, log = folder / "venv", folder / "setup.log"
    python, stamp = venv / "bin" / "python", venv / "requirements.sha256"
    wanted = requirements(source)
    digest = hashlib.sha256(wanted.encode()).hexdigest()
    if python.exists() and stamp.exists() and stamp.read_text() == digest:
        return python
    base = find_python(source.pythons, folder, progress)
    progress(f"Installing the Python packages of Odoo {source.major}")
    shutil.rmtree(venv, ignore_errors=True)
    run("create Odoo's environment", [find_uv_bin(), "venv", "--python", base, venv], log, cwd=folder)
    install = _install(python)
    try:
        run("install Odoo's Python packages", install, log, stdin=wanted, cwd=folder)
    except GateError as error:
        if wanted == _shipped(source):
            raise
        # Odoo pins what distributions ship, and old pins often have no wheel and no longer compile.
        progress(f"{error.message}. Trying newer releases")
        run("install Odoo's Python packages", install, log, stdin=_shipped(source), cwd=folder)
    stamp.write_text(digest)
    return python


def extend(python: Path, wanted: str, folder: Path, progress: Progress) -> None:
    """Adds packages to a prepared environment, and replaces only those that are too old for them."""
    stamp = folder / "venv" / "extended.txt"
    if not (stamp.exists() and stamp.read_text() == wanted):
        progress("Installing the Python packages of the assistant addon")
        run(
            "install the addon's Python packages",
            _install(python),
            folder / "setup.log",
            stdin=wanted,
            cwd=folder,
        )
        stamp.write_text(wanted)


def _install(python: Path) -> Command:
    building: Command = ["--build-constraints", SHIPPED / "build.txt"]
    return [find_uv_bin(), "pip", "install", "--python", python, *building, "--requirements", "-"]


def requirements(source: Source) -> str:
    """The tree's own list, less what needs C headers. Debian's package has none, so two lists ship here."""
    own = source.root / "requirements.txt"
    if not own.exists():
        return _shipped(source)
    lines = read_text(own).splitlines()
    kept = [line for line in lines if not re.match(r"(psycopg2|python-ldap)\b", line, re.IGNORECASE)]
    # Older versions import pkg_resources without listing it.
    return "\n".join([*kept, "psycopg2-binary<3", "setuptools<70", ""])


def _shipped(source: Source) -> str:
    return (SHIPPED / ("14.txt" if source.major <= 15 else "19.txt")).read_text()


def find_python(versions: Sequence[str], folder: Path, progress: Progress) -> Path:
    for python in _candidates(versions, folder, progress):
        # Asking it also weeds out pyenv's shims, which fail unless their version is selected.
        if output_of([python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]) in versions:
            return python
    raise GateError(
        Code.ODOO_UNAVAILABLE,
        f"This Odoo needs Python {' or '.join(versions)}, which is not installed and could not be "
        f"downloaded. Put python{versions[0]} on the PATH. See {folder / 'setup.log'}",
    )


def _candidates(versions: Sequence[str], folder: Path, progress: Progress) -> Iterator[Path]:
    yield from installed_pythons(versions)
    target = folder / "python"
    progress(f"Downloading Python {versions[0]}")
    uv = [find_uv_bin(), "python", "install", "--no-bin", "--install-dir", str(target), versions[0]]
    conda = ["--override-channels", "--channel", "conda-forge", f"python={versions[0]}"]
    micromamba = ["micromamba", "create", "--yes", "--prefix", str(target / "conda"), *conda]
    for command in (micromamba, uv):
        try:
            run(f"download Python with {Path(command[0]).name}", command, folder / "setup.log", cwd=folder)
        except GateError:
            continue
        yield from target.glob(f"*/bin/python{versions[0]}")


def installed_pythons(versions: Sequence[str]) -> Iterator[Path]:
    yield Path(sys.executable).resolve()
    pyenv = Path(output_of(["pyenv", "root"]) or Path.home() / ".pyenv")
    for version in versions:
        yield from pyenv.glob(f"versions/{version}.*/bin/python")
        if found := shutil.which(f"python{version}"):
            yield Path(found)
        if found := output_of([find_uv_bin(), "python", "find", "--system", "--no-project", version]):
            yield Path(found)
