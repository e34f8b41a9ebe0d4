import base64
import re

import pytest
from console_office import MARKUP, unique
from playwright.async_api import expect
from support.browser import browser
from support.server import Server

pytestmark = pytest.mark.on("19-json2")
PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
async def chromium():
    async with browser() as started:
        yield started


@pytest.fixture
async def page(chromium):
    """A phone's screen. What the content security policy stops fails the test."""
    async with await chromium.new_context(viewport={"width": 390, "height": 800}) as context:
        context.set_default_timeout(120_000)
        opened, messages = await context.new_page(), []
        opened.on("console", lambda message: messages.append(message.text))
        yield opened
        assert not [text for text in messages if "Content Security Policy" in text]


async def sign_in(page, address, login, key):
    """By keyboard."""
    await page.goto(address)
    await expect(page.get_by_label("Odoo login")).to_be_focused()
    for text, then in ((login, "Tab"), (key, "Enter")):
        await page.keyboard.insert_text(text)
        await page.keyboard.press(then)
    await page.wait_for_url(address)


async def press(page, name):
    async with page.expect_navigation():
        await page.get_by_role("button", name=name, exact=True).first.click()


async def test_a_plan_is_approved_by_keyboard_alone(office, page):
    path = await office.edit("res.partner", partner := office.partner(), city="Lyon")
    await sign_in(page, office.server.url + path, *office.login("asker"))
    for _ in range(15):
        await page.keyboard.press("Tab")
        if await page.locator(":focus").inner_text() == "Approve":
            break
    await page.keyboard.press("Enter")
    await expect(page.locator(".outcome")).to_be_visible()
    assert office.value("res.partner", partner, "city") == "Lyon"


async def test_a_picture_is_uploaded_seen_and_attached(office, page):
    name, partner = f"{unique('scan')}.png", office.partner()
    await sign_in(page, f"{office.server.url}/connections", *office.login("asker"))
    await page.get_by_label("A file of").set_input_files(
        {"name": name, "mimeType": "image/png", "buffer": PICTURE}
    )
    await press(page, "Upload")
    path = await office.plan("odoo_attach_file", model="res.partner", id=partner, filename=name)
    await page.get_by_role("link", name="Approvals").click()
    await page.locator(f"a[href='{path}']").click()
    await expect(page.get_by_alt_text("The file to be attached")).to_have_js_property("naturalWidth", 1)
    await press(page, "Approve")
    (attached,) = office.odoo.rows("ir.attachment", [("name", "=", name)], ["res_id", "file_size"])
    assert (attached["res_id"], attached["file_size"]) == (partner, len(PICTURE))
    await press(page, "Sign out")
    await expect(page.get_by_label("API key")).to_be_visible()


async def test_consent_leads_from_sign_in_back_to_the_assistant(office, page):
    back = f"http://localhost:{office.server.port}/healthz"  # another origin, to the browser
    about = {"client_name": "Assistant", "redirect_uris": [back]}
    client = office["reader"].post("/register", json=about).json()["client_id"]
    asking = f"/authorize?response_type=code&client_id={client}&code_challenge={'a' * 43}"
    await sign_in(page, office["reader"].get(asking).headers["location"], *office.login("reader"))
    await press(page, "Allow")
    assert page.url.startswith(f"{back}?code=")


async def test_a_manager_goes_from_nothing_to_a_policy_of_their_own(odoo, home, page):
    async def email():
        result = await agent.call_tool("odoo_search_read", {"model": "res.partner", "fields": ["email"]})
        return "NOT_EXPOSED" not in result.content[0].text

    with Server(odoo.running, home) as server:
        async with server.agent(server.token("seller")) as agent:
            await sign_in(page, f"{server.url}/exposure", "admin", odoo.running.accounts["admin"].key)
            await expect(page.get_by_text("Nothing is exposed yet")).to_be_visible()
            assert not await email()
            await page.get_by_label("Name of a new policy").fill("sales")
            await page.get_by_label("Starts from").select_option("bookkeeper")
            await press(page, "Create")
            await expect(page.get_by_role("alert")).to_contain_text("new name")
            await expect(page.get_by_label("Starts from")).to_have_value("bookkeeper")
            await page.get_by_label("Name of a new policy").fill("ours")
            await press(page, "Create")
            await page.goto(f"{server.url}/exposure")
            await page.get_by_label("Policy for everyone").select_option("ours")
            await press(page, "Save")
            assert await email()
            await page.get_by_role("link", name="ours").click()
            await page.get_by_role("link", name="res.partner", exact=True).click()
            await page.locator("input[value=email]").uncheck()
            await press(page, "Save")
            await expect(page.get_by_role("status")).to_contain_text("Saved")
            assert not await email()
            await page.get_by_role("link", name="Audit").click()
            await page.get_by_label("Refusals only").check()
            await press(page, "Filter")
            await expect(page.locator("tbody tr")).to_have_count(2)
            await press(page, "Verify the chain")
            await expect(page.get_by_role("status")).to_contain_text("intact")


async def test_markup_stays_text_and_no_page_is_wider_than_a_phone(office, page):
    admin, long = office["admin"], "w" * 60
    office.define(policy := unique("markup"), f'extends = "bookkeeper"\n# </textarea>{MARKUP}')
    office.assign("admin", policy)
    group = office.odoo.call("res.groups", "create", {"name": unique(MARKUP)})
    office.manage(action="assign", whom=f"group:{group}", policy="")
    office.odoo.call("res.groups", "unlink", [group])
    path = await office.edit(
        "res.partner", office.partner(MARKUP + long), "admin", city=f"{MARKUP}\u202e{long}"
    )
    office.upload("admin", f"{MARKUP}{long}.txt", b"text")
    admin.submit("/connections", label=MARKUP + long)
    back = f"{office.server.url}/healthz"
    client = admin.post("/register", json={"client_name": MARKUP, "redirect_uris": [back]}).json()
    asking = f"/authorize?response_type=code&client_id={client['client_id']}&code_challenge={'a' * 43}"

    async def check(address):
        await page.goto(office.server.url + address)
        source = await page.content()
        assert "id=planted" in source, address
        assert "\u202e" not in source, address
        assert not await page.locator("#planted, main img").count(), address
        assert await page.evaluate("document.documentElement.scrollWidth") <= 390, address

    await sign_in(page, f"{office.server.url}/", *office.login("admin"))
    exposure = ["/exposure", f"/exposure/{policy}", f"/exposure/{policy}/{MARKUP}"]
    for address in ["/", path, "/connections", *exposure, f'/audit?tool="{MARKUP}', asking]:
        await check(address)
    office.decide("admin", path, "approve")
    await check(path)
    office.manage(action="unassign", whom=f"group:{group}")


@pytest.mark.slow  # Odoo first builds its web client
@pytest.mark.on("19-json2", "14")
async def test_a_plans_link_opens_the_record_in_odoo(office, chromium):
    path = await office.edit("res.partner", office.partner(name := unique("Linked")), city="Lyon")
    async with await chromium.new_context() as context:
        context.set_default_timeout(240_000)
        login = {"db": office.odoo.running.database, "login": "console-asker", "password": office.password}
        await context.request.post(
            f"{office.odoo.running.url}/web/session/authenticate", data={"params": login}
        )
        await sign_in(page := await context.new_page(), office.server.url + path, *office.login("asker"))
        async with context.expect_page() as opened:
            await page.get_by_role("link", name=re.compile(r"^res\.partner #")).click()
        await expect((await opened.value).get_by_text(name).first).to_be_visible(timeout=240_000)
