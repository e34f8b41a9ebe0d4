"""The simulated provider's grammar: a few forms of plain question."""

import re
from dataclasses import dataclass, replace
from unicodedata import normalize

from odoogate.agents.subjects import QUALITIES, subject_called
from odoogate.text import visible

FORMS = (
    "how many quotations",
    "list vendor bills",
    "find contacts named Acme",
    "total of sales orders by month",
    "overdue invoices",
    "stock of desk",
    "attach it to sales order S00021",
)
_LONGEST = 300
_POLITE = (
    r"(?:(?:hi,?|hello,?|please,?|can you|could you|tell me|give me|what is|what's|what are|who are|which"
    r"|are there|do we have|any|the|our|my|all|me) )*"
)
_TAIL = (
    r"(?:,? (?:do (?:we|i) have|have we got|are there|exist|in total|(?:are )?in (?:odoo|the system)"
    r"|there are|we have|please))*"
)
_SUBJECT, _NAME = "~(?P<subject>.+?)", "(?P<name>.+?)"
_BY = r"(?: (?:grouped |split )?(?:by|per) (?P<by>.+?))"
_NAMED = rf" (?:named|called|matching|like) {_NAME}"
_IS = rf"(?: (?:that |which )?(?:are|is) (?P<quality>{'|'.join(QUALITIES)}))?"
_LIST = r"(?:(?:a )?list(?: of)?|show)"
_FIND = r"(?:find|search(?: for)?|look (?:up|for))"
_PATTERNS = (
    ("this", r"(?:(?:show|describe|summari[sz]e|about) )?this(?: (?!day|week|month|quarter|year)\w+){0,2}"),
    ("stock", rf"(?:(?:show|how much) )?~(?:stock|inventory)(?: levels?)? (?:of|for) ~{_NAME}"),
    ("stock", rf"how (?:many|much) {_NAME}(?: are| is| are there| do we have)? in stock"),
    ("revenue", rf"(?:show )?~(?:total )?(?:revenue|turnover){_BY}?"),
    ("revenue", r"(?:show )?~(?P<by>month|quarter|year)ly (?:revenue|turnover)"),
    ("count", rf"(?:how many|count(?: of)?|(?:total )?number of) {_SUBJECT}{_IS}{_BY}?"),
    ("total", rf"(?:show )?~(?:total|sum)(?: (?P<measure>\w+(?: \w+)?) of| of)? {_SUBJECT}{_IS}{_BY}?"),
    ("attach", r"attach(?: .+?)? to this(?: \w+){0,2}"),
    ("attach", rf"attach(?: .+?)? to {_SUBJECT}(?:{_NAMED})?"),
    ("find", rf"(?:{_FIND}|{_LIST}) {_SUBJECT}{_NAMED}"),
    ("find", rf"search (?!for ){_SUBJECT} for {_NAME}"),
    ("find", rf"{_FIND} {_SUBJECT}{_IS}"),
    ("total", rf"(?:show )?{_SUBJECT}{_BY}"),
    ("list", rf"{_LIST} ~(?:(?:(?:first|last|latest) )?(?P<limit>[1-9]\d{{0,2}}) )?(?P<subject>.+?){_IS}"),
    ("bare", _SUBJECT + _IS),
)
_CONDITION = re.compile(
    r"(?:in|on|at|of|for|from|to|with|without|that|who|which|where|over|under|above|below|since|before|after"
    r"|this|last|not|are|by|and|or) "
)


@dataclass(frozen=True)
class Question:
    kind: str  # count, total, list, find, attach, stock, revenue, or this
    subject: str = ""  # the model, in words or by its technical name
    name: str = ""
    by: str = ""
    measure: str = ""
    limit: str = ""
    contact: str = ""  # whom to find, unless the subject turns out to be a model of the company's own
    own: bool = False  # it said "my"


def understand(text: str) -> Question | None:
    plain = " ".join(normalize("NFC", visible(text)).split()).rstrip("?.! ")
    plain = re.sub("^(what)\u2019s", r"\1's", plain, flags=re.IGNORECASE)
    for kind, pattern in _PATTERNS if len(plain) <= _LONGEST else ():
        if match := re.fullmatch(_POLITE + pattern.replace("~", _POLITE) + _TAIL, plain, re.IGNORECASE):
            found = {name: _unquoted(value) for name, value in match.groupdict("").items()}
            if quality := found.pop("quality", ""):
                found["subject"] = f"{quality} {found['subject']}"
            own = bool(re.search(r"\bmy\b|\bdo [iI] have\b|^My\b", plain))
            return _settled(Question(kind, **found, own=own))
    return None


def _settled(question: Question) -> Question | None:
    """Where nothing marks the start of a name, it starts after the words that are a kind of record."""
    kind, words = question.kind, question.subject.split(" ")
    if kind == "bare":
        return replace(question, kind="list") if subject_called(question.subject) else None
    if kind not in ("find", "list", "attach") or question.name or not question.subject:
        return question
    for end in range(len(words), 0, -1):
        subject, rest = " ".join(words[:end]), " ".join(words[end:])
        if subject_called(subject):
            is_name = not _CONDITION.match(rest) and (kind != "list" or not rest[:1].islower())
            return replace(question, subject=subject, name=_unquoted(rest)) if is_name else None
    if kind == "list":
        return question
    contact = question.subject if kind == "find" else ""
    return replace(question, subject=words[0], name=_unquoted(" ".join(words[1:])), contact=contact)


def _unquoted(words: str) -> str:
    quoted = re.fullmatch("[\"'\u201c\u201e\u2018\u00ab] ?(.+?) ?[\"'\u201d\u201c\u2019\u00bb]", words)
    return quoted[1] if quoted else words
