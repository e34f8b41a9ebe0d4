"""Making other people's text inert: it may be read, but it can pose as nothing."""

import re
from html.parser import HTMLParser

_BREAKS = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
# Controls, format characters (zero-width, direction, tags), fillers, surrogates, and the variation
# selectors that can spell out a hidden message.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_BLOCKS = frozenset(
    {"br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "hr", "table"}
)
_UNSEEN = frozenset({"script", "style", "title"})


def visible(text: str) -> str:
    return text if is_plain(text) else _INVISIBLE.sub("", _BREAKS.sub("\n", text))


def one_line(text: str) -> str:
    return text if is_plain(text) else visible(text).replace("\n", "\\n").replace("\t", "\\t")


def is_plain(text: str) -> bool:
    """Most text is, and this test is far quicker than the patterns."""
    return text.isascii() and text.isprintable()


def from_html(html: str) -> str:
    reader = _TextReader()
    reader.feed(html)
    reader.close()
    lines = (" ".join(line.split()) for line in "".join(reader.parts).split("\n"))
    return "\n".join(line for line in lines if line)


class _TextReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen = False

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """A comment, as in a browser. Python's own parser fails an assertion on `<![x[`."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_endtag(tag)
        self._unseen = tag in _UNSEEN

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        self.parts.append("\n" if tag in _BLOCKS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.parts.append(data.replace("\n", " "))
