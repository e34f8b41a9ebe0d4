"""Tool and parameter descriptions in other languages, looked up by their English text."""

from collections.abc import Callable
from pathlib import Path

from odoogate.files import read_toml

LOCALES = Path(__file__).with_name("locales")


def translator(locale: str) -> Callable[[str], str]:
    catalogue: dict[str, str] = {} if locale == "en" else read_toml(LOCALES / f"{locale}.toml")
    return lambda text: catalogue.get(text, text)
