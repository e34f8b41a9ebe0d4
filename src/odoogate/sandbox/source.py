"""Odoo's source tree: where it comes from, and what it says about itself."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from odoogate.errors import Code, GateError
from odoogate.sandbox import debian
from odoogate.sandbox.home import Progress
from odoogate.sandbox.process import run

REPOSITORY = "https://github.com/odoo/odoo.git"
OLDEST = 14


@dataclass(frozen=True)
class Source:
    root: Path
    """The folder that holds the `odoo` package."""
    major: int
    pythons: tuple[str, ...]
    """The Python versions that it runs on, best first."""

    @classmethod
    def read(cls, root: Path) -> "Source":
        release = root / "odoo" / "release.py"
        text = release.read_text(encoding="utf-8") if release.is_file() else ""
        found = re.search(r"""^version_info = \(['"]?(?:saas~)?(\d+)""", text, re.MULTILINE)
        if not found or int(found[1]) < OLDEST:
            raise GateError(
                Code.INVALID_INPUT,
                f"{root} is not Odoo {OLDEST} or newer. Give the folder that holds odoo/release.py.",
            )
        return cls(root, int(found[1]), _pythons(int(found[1]), text))

    @property
    def takes_assistant(self) -> bool:
        """The addon is for 19.0, and not for the saas~19 releases after it."""
        return "\nversion_info = (19, 0," in (self.root / "odoo" / "release.py").read_text(encoding="utf-8")

    @property
    def addons(self) -> list[Path]:
        """A checkout keeps its apps beside the `odoo` package; Debian's package has them inside."""
        folders = (self.root / "odoo" / "addons", self.root / "addons")
        return [folder for folder in folders if any(folder.glob("*/__manifest__.py"))]


def _pythons(major: int, release: str) -> tuple[str, ...]:
    bounds = [
        int(minor) for minor in re.findall(r"^M(?:IN|AX)_PY_VERSION = \(3, (\d+)", release, re.MULTILINE)
    ]
    if len(bounds) == 2:
        return tuple(f"3.{minor}" for minor in range(bounds[1], bounds[0] - 1, -1))
    return ("3.9", "3.8") if major <= 15 else ("3.12", "3.11", "3.10")


def fetch(major: int, folder: Path, progress: Progress) -> Source:
    """The source of a version, downloaded into the folder on first use."""
    target = folder / "source"
    if not target.exists():
        draft = folder / "source.draft"
        _download(major, draft, folder / "setup.log", progress)
        draft.rename(target)
    packaged = target / debian.PYTHON_FOLDER
    return Source.read(packaged if packaged.exists() else target)


def _download(major: int, target: Path, log: Path, progress: Progress) -> None:
    shutil.rmtree(target, ignore_errors=True)
    if (suite := debian.suite_of(major)) and (mirror := debian.find_mirror()):
        try:
            return debian.unpack(mirror, suite, major, target, log, progress)
        except GateError as error:
            progress(error.message)
            shutil.rmtree(target, ignore_errors=True)
    progress(f"Cloning Odoo {major}")
    clone = ["git", "clone", "--quiet", "--depth=1", f"--branch={major}.0", REPOSITORY, str(target)]
    what = f"clone Odoo {major} (a copy that you have works with --source DIR)"
    run(what, clone, log, env={**os.environ, "GIT_TERMINAL_PROMPT": "0"})
    return None
