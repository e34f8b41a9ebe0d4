"""A model's Markdown as HTML that is safe to put in a page."""

from markdown_it import MarkdownIt

# No HTML, image or link: each could carry data to another site.
_MARKDOWN = MarkdownIt("zero").enable(
    ["emphasis", "list", "table", "backticks", "fence", "newline", "escape", "heading"]
)


def as_html(markdown: str) -> str:
    return str(_MARKDOWN.render(markdown))
