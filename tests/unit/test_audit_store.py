import asyncio
import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from odoogate import GateError
from odoogate.store import Store, tables
from odoogate.store.audit import Filter
from odoogate.store.connection import Connections
from odoogate.store.database import MIGRATIONS, Database, upgrade
from odoogate.store.sqlite import FILE, REVISION, SCHEMA
from odoogate.tools.audit import Entry

ENTRY = Entry("seller", "demo", "mcp", "odoo_search_read", "sale.order", "search", (1, 2), 2, 12, "OK")


@pytest.fixture
def database(home):
    with closing(Database(home)) as opened:
        for outcome in ("OK", "NOT_EXPOSED", "OK"):
            opened.audit.append(replace(ENTRY, outcome=outcome))
        yield opened


def tamper(home, sql):
    with closing(sqlite3.connect(home / FILE)) as connection:
        connection.executescript(sql)


def test_the_home_and_the_store_are_private(database, home):
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.iterdir()} == {0o600}


def test_rows_come_newest_first_and_can_be_filtered(database):
    def found(limit=10, since=None, refused=False, **equal):
        return [row["id"] for row in database.audit.page(Filter(equal, since, refused=refused), limit)]

    assert found() == [3, 2, 1]
    assert found(1) == [3]
    assert found(refused=True) == found(outcome="NOT_EXPOSED") == [2]
    assert found(user="seller' OR 1=1 --") == found(since=datetime.now(UTC) + timedelta(hours=1)) == []


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("SELECT 1", None),
        *[
            (f'UPDATE audit SET "{column.name}" = 9 WHERE id = 2', "row 2 was changed")
            for column in tables.audit.columns
            if column.name != "id"
        ],
        ("DELETE FROM audit WHERE id = 1", "row 1 is missing"),
        ("DELETE FROM audit WHERE id = 3", "the chain should not end at row 2"),
        ("DELETE FROM audit", "the chain should not end at row 0"),
    ],
)
def test_verify_finds_any_change(database, home, sql, fault):
    tamper(home, sql)
    assert database.audit.verify().fault == fault


def test_several_processes_create_one_store_and_write_one_chain(home):
    script = (
        "import sys, pathlib; from odoogate.tools.audit import Entry\n"
        "from odoogate.store.database import Database; from odoogate.store.sqlite import AuditFile\n"
        "input(); home = pathlib.Path(sys.argv[1]); audit = {}\n"
        f"for _ in range(50): audit.append({ENTRY!r})"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", script.format(log), home], stdin=subprocess.PIPE)
        for log in ["Database(home).audit", "AuditFile.open(home)"] * 2
    ]
    for writer in writers:
        with writer.stdin:
            writer.stdin.write(b"\n")
    assert [writer.wait(120) for writer in writers] == [0] * 4
    with closing(Database(home)) as opened:
        verdict = opened.audit.verify()
    assert (verdict.rows, verdict.fault) == (200, None)


def test_the_migrations_end_in_what_a_new_store_starts_as(tmp_path):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == REVISION
    with closing(Connections(tmp_path)) as migrated, migrated.transaction(write=True) as connection:
        upgrade(connection)
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    with closing(sqlite3.connect(tmp_path / FILE)) as connection:
        statements = [" ".join(each.split()) for each in connection.iterdump()][1:-1]  # BEGIN, COMMIT
    statements.sort(key=lambda each: each * each.startswith("CREATE INDEX"))  # they come in any order
    dump = "".join(f"{line}\n" for line in ["-- Generated from the migrations.", *statements])
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SCHEMA.write_text(dump)
    assert SCHEMA.read_text() == dump


def test_a_read_loads_no_sqlalchemy(home):
    script = (
        "import asyncio, sys, odoogate, odoogate.cli.app, odoogate.mcp.stdio\n"
        "async def read():\n"
        "    async with odoogate.connect() as gate: await gate.read_resource('odoo://pagination')\n"
        "asyncio.run(read()); sys.exit('sqlalchemy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    with closing(Database(home)) as opened:
        assert opened.audit.verify().rows == 1


async def appended(home):
    store = Store(home)
    try:
        await store.append(ENTRY)
    finally:
        await store.close()


async def test_a_row_for_a_store_of_an_older_release_migrates_it_first(home):
    with closing(Connections(home)) as old, old.transaction(write=True) as connection:
        upgrade(connection, "0001")
    await appended(home)
    with closing(sqlite3.connect(home / FILE)) as connection:
        assert connection.execute("SELECT * FROM alembic_version, audit_head").fetchone()[:2] == (REVISION, 1)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer odoogate"),
        ("DELETE FROM audit_head", "damaged"),
        ("UPDATE audit_head SET last_id = 'x'", "damaged"),
    ],
)
async def test_a_store_that_is_newer_or_damaged_takes_no_row(database, home, sql, cause):
    tamper(home, sql)
    with pytest.raises(GateError, match=f"STORE_UNAVAILABLE.*{cause}"):
        await appended(home)
    assert len(database.audit.page(Filter({}), 10)) == 3


async def test_a_file_that_is_no_store_is_refused_and_left_alone(home):
    home.mkdir()
    (home / FILE).write_text("my notes" * 100)
    with pytest.raises(GateError, match=r"STORE_UNAVAILABLE.*not a database"):
        Database(home)
    with pytest.raises(GateError, match=r"STORE_UNAVAILABLE.*not a database"):
        await appended(home)
    assert (home / FILE).read_text() == "my notes" * 100


async def test_rows_that_are_appended_at_once_are_each_stored_or_each_refused(home):
    store = Store(home)
    await asyncio.gather(*(store.append(replace(ENTRY, count=number)) for number in range(50)))
    rows = await store.read(lambda database: database.audit.page(Filter({}), 100))
    assert [row["count"] for row in reversed(rows)] == list(range(50))
    assert (await store.read(lambda database: database.audit.verify())).fault is None
    tamper(home, "DROP TABLE audit")
    refused = await asyncio.gather(*(store.append(ENTRY) for _ in range(5)), return_exceptions=True)
    await store.close()
    assert [error.code for error in refused] == ["STORE_UNAVAILABLE"] * 5
