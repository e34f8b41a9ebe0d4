"""A person's files as a model is given them."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass

from odoogate.errors import Code, GateError, invalid, quoted
from odoogate.text import visible

_STARTS = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"%PDF-": "application/pdf",
}
_TEXT_CHARS = 100_000


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    media_type: str

    @property
    def needs(self) -> set[str]:
        return (
            {"vision"}
            if self.media_type.startswith("image/")
            else {"pdf"}
            if self.media_type == "application/pdf"
            else set()
        )

    @property
    def text(self) -> str:
        return visible(_decoded(self.content))


def media_type(content: bytes) -> str | None:
    """Of an image or a PDF, by its content, since a name can say anything."""
    if content[:4] == b"RIFF" and content[8:12] == b"WEBP":
        return "image/webp"
    return next((kind for start, kind in _STARTS.items() if content.startswith(start)), None)


def read_upload(name: str, content: bytes) -> Upload:
    kind = media_type(content)
    upload = Upload(name, content, kind or "text/plain")
    if kind is None:
        if len(content) > _TEXT_CHARS:
            raise GateError(
                Code.TOO_LARGE,
                f"{quoted(name)} is no image or PDF, and text can be {_TEXT_CHARS} bytes at most.",
            )
        try:
            is_text = "\0" not in _decoded(content) and bool(upload.text)
        except UnicodeDecodeError:
            is_text = False
        if not is_text:
            raise invalid(
                f"{quoted(name)} is not a PNG, JPEG, GIF or WebP image, a PDF, or Unicode text. "
                'If it is text, save it again as UTF-8, which Excel calls "CSV UTF-8".'
            )
    return upload


def _decoded(content: bytes) -> str:
    """Windows marks its UTF-16. Its older code pages have no mark, and a guess could misspell a name."""
    return content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
