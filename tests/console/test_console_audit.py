import csv
import io
import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from console_office import unique, words

from odoogate.store import Store
from odoogate.tools.audit import Entry

pytestmark = pytest.mark.on("19-json2")


def exported(console, query=""):
    return list(csv.DictReader(io.StringIO(console.get(f"/audit.csv?{query}").text)))


@pytest.fixture
async def planted(office):
    """The query for 60 rows of the reader's, 20 of them refused, and one of the asker's."""
    model, store = unique("model"), Store(office.server.home)
    for number in range(61):
        user = "console-reader" if number else "console-asker"
        outcome = "NOT_EXPOSED" if number % 3 == 1 else "OK"
        who = (user, office.odoo.running.database, "http")
        await store.append(Entry(*who, "planted", model, f"=row{number}", (), 0, 0, outcome))
    await store.close()
    return f"model={model}"


def test_people_see_their_own_rows_and_managers_all(office, planted):
    assert len(exported(office["admin"], planted)) == 61
    assert len(exported(office["admin"], f"{planted}&user=console-asker")) == 1
    for query in ("", "user=console-reader"):
        assert {row["user"] for row in exported(office["asker"], query)} == {"console-asker"}
        assert "<td>console-reader" not in office["asker"].get(f"/audit?{query}").text
    assert "1 calls 0 of them refused" in words(office["asker"].get(f"/audit?{planted}"))


def test_filters_pages_and_the_chart_agree(office, planted):
    console, today = office["reader"], datetime.now(ZoneInfo("Asia/Tokyo")).date()
    first = console.get(f"/audit?{planted}")
    last = console.get(re.search('href="([^"]*)">Older', first.text)[1].replace("&amp;", "&"))
    assert re.findall(r"=row(\d+)", words(first) + words(last)) == [str(n) for n in range(60, 0, -1)]
    assert "Older" not in last.text
    assert "60 calls 20 of them refused" in words(first)
    day = timedelta(1)
    counts = {
        "refused=on": 20,
        "tool=other": 0,
        f"since={today - day}&until={today}": 60,
        f"since={today + day}": 0,
        f"until={today - 2 * day}": 0,
    }
    assert {query: len(exported(console, f"{planted}&{query}")) for query in counts} == counts
    assert [console.get(f"/audit?until={bad}").status_code for bad in ("soon", "9999-12-31")] == [400, 400]


def test_the_export_holds_no_formula(office, planted):
    assert {row["operation"][:2] for row in exported(office["admin"], planted)} == {"'="}


def test_a_manager_finds_a_changed_row(office):
    assert office["reader"].submit("/audit").status_code == 403
    assert "The chain is intact" in words(office["admin"].submit("/audit"))
    (file,) = (path for path in office.server.home.iterdir() if path.suffix in (".db", ".sqlite", ".sqlite3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as store:
        store.execute("UPDATE audit SET count = count + 1 WHERE id = 2")
        page = words(office["admin"].submit("/audit"))
        store.execute("UPDATE audit SET count = count - 1 WHERE id = 2")
    assert "The chain is broken: row 2 was changed" in page
