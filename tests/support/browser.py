"""Headless Chromium, driven by Playwright."""

import fcntl
import os
import shutil
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from playwright.async_api import async_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
]


@asynccontextmanager
async def browser():
    """`async with browser() as chromium: page = await chromium.new_page()`"""
    path = _on_path() or _install()
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=path, args=_OFFLINE) as chromium,
    ):
        yield chromium


def _on_path():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def _install():
    """Debian's package, where that needs no password."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        with Path(__file__).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # another pytest worker may be installing it
            if not _on_path():
                _apt("update")
                _apt("install", "--no-install-recommends", "chromium", "fonts-dejavu-core")
    return _on_path() or pytest.fail("These tests need chromium on PATH: sudo apt-get install chromium")


def _apt(*arguments):
    command = ["apt-get", "-qq", "--yes", "-o", "DPkg::Lock::Timeout=300", *arguments]
    subprocess.run(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, check=False)
