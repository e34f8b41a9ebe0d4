"""Unpacks Debian's Odoo package through apt lists of our own. Nothing is installed on the system."""

import re
import shutil
from pathlib import Path

from odoogate.errors import Code, GateError
from odoogate.sandbox.home import Progress
from odoogate.sandbox.process import output_of, run

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
PYTHON_FOLDER = "usr/lib/python3/dist-packages"


def suite_of(major: int) -> str | None:
    return "sid" if major >= 19 else {14: "bullseye"}.get(major)


def find_mirror() -> str | None:
    """The Debian archive that this machine's apt uses. Its label leaves out the security archive."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)"]
    if known := output_of([*query, "Label: Debian"]):
        return known.split()[0]
    # Before the first `apt-get update` there are no labels, only the configured addresses.
    configured = (output_of([*query, "--no-release-info"]) or "").split()
    return next((address for address in configured if address.endswith("/debian/")), None)


def choose_package(names: list[str], major: int) -> str:
    """The wanted Odoo or, since sid holds one version at a time, the nearest newer one."""
    versions = [int(found[1]) for name in names if (found := re.fullmatch(r"odoo-(\d+)", name))]
    newer = [version for version in versions if version >= major]
    if not newer:
        raise GateError(Code.ODOO_UNAVAILABLE, f"Debian has no package of Odoo {major}.")
    return f"odoo-{min(newer)}"


def unpack(mirror: str, suite: str, major: int, target: Path, log: Path, progress: Progress) -> None:
    work = target / "apt"
    options = _private_apt(work, mirror, suite)
    progress(f"Reading the package list of Debian {suite}")
    run(f"read Debian {suite}'s package list", ["apt-get", *options, "update"], log)
    names = run("look for Odoo in Debian", ["apt-cache", *options, "pkgnames", "odoo-"], log)
    package = choose_package(names.split(), major)
    assets = _assets(options, package, log)
    progress(f"Downloading {package}")
    run(f"download {package}", ["apt-get", *options, "download", package, *assets], log, cwd=work)
    progress(f"Unpacking {package}")
    for archive in work.glob("*.deb"):
        run(f"unpack {archive.name}", ["dpkg-deb", "--extract", archive, target], log)
    shutil.rmtree(work)


def _assets(options: list[str], package: str, log: Path) -> set[str]:
    """The web client's scripts and fonts are relative links into these packages."""
    found: set[str] = set()
    new = {package}
    while new:
        needs = run(f"read what {package} needs", ["apt-cache", *options, "depends", *new], log)
        # A choice among packages (a | b) is never the target of a link.
        needs = re.sub(r"(?m)(^ \|.*\n)+.*", "", needs)
        new = set(re.findall(r"(?m)^  Depends: ((?:libjs|fonts)-\S+)", needs)) - found
        found |= new
    return found


def _private_apt(work: Path, mirror: str, suite: str) -> list[str]:
    for folder in ("lists/partial", "cache", "parts"):
        (work / folder).mkdir(parents=True)
    # Without this keyring apt checks against the machine's trusted keys; it never takes an unsigned list.
    signed = f"[signed-by={KEYRING}] " if KEYRING.exists() else ""
    (work / "sources.list").write_text(f"deb {signed}{mirror} {suite} main\n")
    (work / "status").touch()
    return [
        f"-oDir::Etc::SourceList={work}/sources.list",
        f"-oDir::Etc::SourceParts={work}/parts",
        f"-oDir::State::Lists={work}/lists",
        f"-oDir::State::status={work}/status",
        f"-oDir::Cache={work}/cache",
        "-oAcquire::Languages=none",
        "-oAcquire::Retries=3",
        "-oAPT::Update::Error-Mode=any",
    ]
