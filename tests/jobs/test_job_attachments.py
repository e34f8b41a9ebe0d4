import base64
import hashlib
import json
import os
import struct
import zlib
from pathlib import Path

import pytest
from jobs_staff import MAIN, at_once, customer, make, read, unique
from support.checks import ids, refusal

from odoogate.changes.workspace import Workspace

MOVE, LIMIT = "account.move", 25 * 2**20
GRANTS = """
extends = "read-only"
[models."ir.attachment"]
create = "{create}"
[models."account.move"]
write = "{write}"
delete = "approve"
"""
on_19 = pytest.mark.on("19-json2")


@pytest.fixture
async def gate(working_as):
    return await working_as("bookkeeper")


@pytest.fixture
def bill(odoo):
    return make(odoo, MOVE, move_type="in_invoice", partner_id=customer(odoo), company_id=MAIN)


@pytest.fixture
def receipt(workspace):
    path = workspace / f"{unique('Reçu de café 領収書')}.pdf"
    path.write_bytes(b"%PDF-1.4 " + path.name.encode())
    return path


@pytest.fixture
def opening(connect, workspace):
    def gate(user="bookkeeper", create="auto", write="approve", **options):
        policy = GRANTS.format(create=create, write=write)
        return connect(user, policy=policy, allow_write=True, workspace=workspace, **options)

    return gate


def attached(odoo, bill):
    rows = odoo.rows(
        "ir.attachment", [("res_model", "=", MOVE), ("res_id", "=", bill)], ["name", "file_size", "checksum"]
    )
    return [(row["name"], row["file_size"], row["checksum"]) for row in rows]


def on_disk(path):
    content = path.read_bytes()
    return path.name, len(content), hashlib.sha1(content).hexdigest()


def photo(width=4000, height=3000):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + bytes([row % 256]) * width for row in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


async def test_each_new_file_is_stored_whole_and_becomes_the_main_one(gate, odoo, bill, receipt, workspace):
    (picture := workspace / "photo.png").write_bytes(photo())
    for path in (receipt, picture):
        plan = await at_once(gate.attach(MOVE, bill, path.name))
        assert "checksum verified; main document" in str(plan)
        main = read(odoo, MOVE, bill, "message_main_attachment_id")
        assert read(odoo, "ir.attachment", main, "name") == path.name
    assert (await gate.attach(MOVE, bill, picture.name)).id == plan.id
    assert attached(odoo, bill) == [on_disk(receipt), on_disk(picture)]


@on_19
async def test_a_model_without_a_main_attachment_takes_files_too(gate, odoo, receipt):
    plan = await at_once(gate.attach("res.partner", partner := customer(odoo), receipt.name))
    assert ("main document" in str(plan)) is odoo.has("res.partner", "message_main_attachment_id")
    assert odoo.rows("ir.attachment", [("res_id", "=", partner), ("name", "=", receipt.name)], ["id"])


@on_19
@pytest.mark.parametrize("lacking", ["create", "write"])
async def test_attaching_needs_both_grants(opening, odoo, bill, receipt, lacking):
    gate = await opening(**{lacking: "no"})
    said = await refusal(
        gate.execute(MOVE, "attach", [bill], kwargs={"filename": receipt.name}), "NOT_EXPOSED"
    )
    assert "create on ir.attachment and write on account.move" in said
    await refusal(gate.attach(MOVE, bill, receipt.name), "NOT_EXPOSED")
    assert not attached(odoo, bill)


@pytest.mark.on("19-json2", "14")
async def test_attaching_needs_the_users_own_right_to_change_the_record(connect, odoo, receipt):
    partner, options = customer(odoo), {"allow_write": True, "workspace": receipt.parent}
    gate = await connect("employee", policy="sales", **options)
    assert ids(await gate.search("res.partner", [("id", "=", partner)], fields=["name"])) == [partner]
    said = await refusal(gate.attach("res.partner", partner, receipt.name), "PERMISSION_DENIED")
    assert "may not change" in said
    assert not odoo.rows("ir.attachment", [("name", "=", receipt.name)], ["id"])


@on_19
async def test_a_file_that_changed_after_its_preview_is_not_sent(opening, odoo, bill, receipt):
    gate = await opening(create="approve")
    plan = await gate.attach(MOVE, bill, receipt.name)
    receipt.write_bytes(receipt.read_bytes()[::-1])
    assert (await gate.approve(plan.id, by="a test")).state == "stale"
    assert not attached(odoo, bill)
    await at_once(gate.approve((await gate.attach(MOVE, bill, receipt.name)).id, by="a test"))
    assert attached(odoo, bill) == [on_disk(receipt)]


@on_19
async def test_25_mib_is_attached(gate, odoo, bill, workspace):
    (scan := workspace / "scan.bin").write_bytes(b"\xff" * LIMIT)
    await at_once(gate.attach(MOVE, bill, scan.name))
    assert attached(odoo, bill) == [on_disk(scan)]


@on_19
async def test_raw_is_written_where_the_server_has_no_datas(opening, odoo, proxy, bill, receipt):
    if odoo.transport != "json2":
        pytest.skip("the stand-in for such a server speaks JSON-2")

    def without_datas(exchange):
        status, content, headers = exchange.ask_odoo()
        fields = {name: field for name, field in json.loads(content).items() if name != "datas"}
        exchange.reply(status, json.dumps(fields).encode(), headers)

    def decoding_raw(exchange):
        """Such a server takes `raw` in base64, as this one takes `datas`."""
        exchange.content = exchange.content.replace(b'"raw"', b'"datas"')
        exchange.headers.replace_header("Content-Length", str(len(exchange.content)))
        exchange.forward()

    def of_attachments(method):
        return lambda request: (request.model, request.method) == ("ir.attachment", method)

    proxy.fault(without_datas, of_attachments("fields_get"), times=9)
    proxy.fault(decoding_raw, of_attachments("create"))
    await at_once((await opening(url=proxy.url)).attach(MOVE, bill, receipt.name))
    ((sent,),) = (request.body["vals_list"] for request in proxy.seen("create"))
    assert "datas" not in sent
    assert base64.b64decode(sent["raw"]) == receipt.read_bytes()
    assert attached(odoo, bill) == [on_disk(receipt)]


@on_19
async def test_a_file_that_odoo_stores_otherwise_is_not_called_attached(opening, proxy, bill, receipt):
    def emptied(exchange):
        exchange.content = exchange.content.replace(b'"datas":', b'"index_content":')
        exchange.headers.replace_header("Content-Length", str(len(exchange.content)))
        exchange.forward()

    proxy.fault(emptied, lambda request: request.method == "create")
    gate = await opening(url=proxy.url)
    assert "another size or checksum" in await refusal(
        gate.attach(MOVE, bill, receipt.name), "ODOO_VALIDATION_ERROR"
    )


@pytest.mark.parametrize(
    "name",
    [
        *("sub/a.pdf", "/a.pdf", "../a.pdf", "..", "a..pdf", "sub\\a.pdf", "C:a.pdf", ".hidden", " .hidden"),
        *("sub\uff0fa.pdf", "sub\u2215a.pdf", "sub\u2044a.pdf", "sub\uff3ca.pdf", "\uff0e\uff0e", "\u2024a"),
        *(
            "a\0.pdf",
            "a%2fb.pdf",
            "%2e%2e",
            "a\n.pdf",
            "a\u202efdp.exe",
            "a\ud800.pdf",
            "",
            " ",
            "a" * 256,
            None,
            7,
        ),
    ],
    ids=ascii,
)
async def test_a_bad_name_is_refused_before_the_disk_is_touched(name):
    class Untouchable:
        def __truediv__(self, _):
            pytest.fail("the name reached the disk")

    assert "not a plain file name" in await refusal(Workspace(Untouchable()).read(name), "INVALID_INPUT")


@pytest.mark.parametrize(
    "plant",
    [Path.symlink_to, Path.hardlink_to, lambda path, _: path.mkdir(), lambda path, _: os.mkfifo(path)],
    ids=["symbolic link", "hard link", "folder", "fifo"],
)
async def test_only_a_plain_file_is_read(tmp_path, plant):
    (elsewhere := tmp_path / "elsewhere.pdf").write_bytes(b"private")
    (folder := tmp_path / "workspace").mkdir()
    plant(folder / "a.pdf", elsewhere)
    assert "Only plain files" in await refusal(Workspace(folder).read("a.pdf"), "INVALID_INPUT")


async def test_one_byte_too_many_is_refused_without_opening_the_file(tmp_path, monkeypatch):
    with (tmp_path / "big.bin").open("wb") as file:
        file.truncate(LIMIT + 1)
    with monkeypatch.context() as patched:
        patched.setattr(os, "open", lambda *_: pytest.fail("it was opened"))
        await refusal(Workspace(tmp_path).read("big.bin"), "TOO_LARGE")


async def test_an_accent_is_found_however_the_disk_spells_it(tmp_path):
    (tmp_path / "Rec\u0327u.pdf").write_bytes(b"decomposed")
    assert await Workspace(tmp_path).read("Re\u00e7u.pdf") == b"decomposed"


async def test_a_missing_file_names_its_near_match(tmp_path):
    (tmp_path / "receipt.pdf").write_bytes(b"x")
    assert "receipt.pdf" in await refusal(Workspace(tmp_path).read("reciept.pdf"), "NOT_FOUND")
