"""The user's own days, weeks and months. Odoo is sent only UTC instants and plain dates."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from odoogate.errors import GateError, invalid, quoted

PERIODS = ("day", "week", "month", "quarter", "year")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_FIRST, _LAST = date(1000, 1, 2), date(9998, 12, 31)  # leaves room for a zone's offset and a period's end


class Span(NamedTuple):
    """From `start` up to, and not including, `end`: two dates, or two instants."""

    start: date
    end: date


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo | None  # None is this machine's
    week_start: int = 1

    def now(self) -> datetime:
        return datetime.now(self.zone).replace(microsecond=0)

    def today(self) -> date:
        return self.now().date()

    def local(self, stored: str) -> date:
        """A date or datetime as Odoo sent it, as the user sees it."""
        if len(stored) == len("2000-01-01"):
            return date.fromisoformat(stored)
        moment = datetime.fromisoformat(stored).replace(tzinfo=UTC, microsecond=0)
        try:
            return moment.astimezone(self.zone)
        except OverflowError:  # 9999-12-31 23:59:59 stands for "never", and has no later hour
            return moment

    def instant(self, moment: date) -> str:
        """A moment, or a day's first moment, as Odoo stores it."""
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time.min, self.zone)
        return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ")

    def label(self, moment: date, period: str) -> str:
        """A name for the period that sorts as it reads. A week goes by its first day."""
        day = moment.date() if isinstance(moment, datetime) else moment
        if period == "week":
            day -= timedelta(days=min((day.isoweekday() - self.week_start) % 7, day.toordinal() - 1))
        if period == "quarter":
            return f"{day.year:04}-Q{(day.month + 2) // 3}"
        return day.isoformat()[: {"year": 4, "month": 7}.get(period, 10)]

    def span(self, value: object) -> Span:
        """What a typed value covers: a year, quarter, month, day or second."""
        text = str(value).strip().lower()
        try:
            found = self._relative(text) or _days(text) or self._second(text)
        except (ValueError, OverflowError):
            found = None
        if found is None:
            raise _not_a_date(value)
        return found

    def _relative(self, text: str) -> Span | None:
        if text == "now":
            return _second(self.now())
        if text in _NAMED_DAYS:
            return _day(self.today() + timedelta(days=_NAMED_DAYS[text]))
        if match := re.fullmatch(r"(?:today ?)?([+-]) ?(\d{1,4})([dwmy])", text):
            count, unit = int(match[1] + match[2]), match[3]
            if unit in "dw":
                return _day(self.today() + timedelta(days=count * (7 if unit == "w" else 1)))
            return _day(add_months(self.today(), count * (12 if unit == "y" else 1)))
        return None

    def _second(self, text: str) -> Span | None:
        if not re.match(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d", text):
            return None
        moment = datetime.fromisoformat(re.sub(r" ?(utc|z)$", "+00:00", text).upper())
        moment = datetime.combine(_clamp(moment.date()), moment.time(), moment.tzinfo or self.zone)
        return _second(moment.replace(microsecond=0))


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _days(text: str) -> Span | None:
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        return _day(date(*map(int, match.groups())))
    if match := re.fullmatch(r"(\d{4})(?:-(\d\d?)|-?q([1-4]))?", text):
        year, month, quarter = match.groups()
        first = int(month or (int(quarter) * 3 - 2 if quarter else 1))
        start = date(max(_FIRST.year, min(int(year), _LAST.year)), first, 1)
        return Span(start, add_months(start, 1 if month else 3 if quarter else 12))
    return None


def _day(day: date) -> Span:
    return Span(_clamp(day), _clamp(day) + timedelta(days=1))


def _second(moment: datetime) -> Span:
    # Odoo shows whole seconds but stores fractions of them. Adding in UTC is right across a clock change.
    return Span(moment, moment.astimezone(UTC) + timedelta(seconds=1))


def _clamp(day: date) -> date:
    return max(_FIRST, min(day, _LAST))


def _not_a_date(value: object) -> GateError:
    ambiguous = re.fullmatch(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}.*", str(value).strip())
    problem = "is ambiguous: day and month can be read either way" if ambiguous else "is not a date"
    return invalid(
        f"{quoted(value)} {problem}. Write 2026-07-28, 2026-07-28 14:30:00, 2026-07, today or -30d."
    )
