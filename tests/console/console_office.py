"""A team server with people of its own, shared by the console's tests."""

import html
import re
import secrets

MARKUP = "<img src=x id=planted>'><b id=planted>"
POLICY = """extends = "bookkeeper"
[models."res.partner"]
writable = ["name", "city", "parent_id"]
[models."crm.lead"]
write = "approve"
writable = ["name"]
second_approver = "project.group_project_manager"
[models."ir.attachment"]
create = "approve"
"""
_LEADS, _SECOND = "sales_team.group_sale_salesman_all_leads", "project.group_project_manager"
_GROUPS = {
    "asker": f"base.group_user base.group_partner_manager account.group_account_invoice {_LEADS} {_SECOND}",
    "second": f"base.group_user {_LEADS} {_SECOND}",
    "outsider": f"base.group_user {_LEADS}",
    "blind": f"base.group_user sales_team.group_sale_salesman {_SECOND}",
    "leaver": f"base.group_user {_LEADS}",
    "reader": "base.group_user",
    "manager": "base.group_user base.group_system",
    "portal": "base.group_portal",
}
_HIRE = """
import datetime, json, odoo.release
main, users, keys = env.ref("base.main_company"), env["res.users"].with_context(no_reset_password=True), {}
column = "group_ids" if "group_ids" in users._fields else "groups_id"
for who, groups in %r.items():
    login, rights = "console-" + who, {column: [(6, 0, [env.ref(group).id for group in groups.split()])]}
    user = users.search([("login", "=", login)]) or users.create({
        "login": login, "name": "Console " + who, "email": login + "@staff.example", "tz": "Asia/Tokyo",
        "company_id": main.id, "company_ids": [(6, 0, main.ids)], **rights,
    })
    user.write({**rights, "password": %r})
    env.cr.execute("DELETE FROM res_users_apikeys WHERE user_id = %%s", [user.id])
    expiry = [datetime.datetime(2099, 3, 4, 5, 6)] if odoo.release.version_info[0] >= 18 else []
    keys[who] = env["res.users.apikeys"].with_user(user).sudo()._generate(None, %r, *expiry)
print(json.dumps(keys))
"""


class Office:
    def __init__(self, odoo, server):
        self.odoo, self.server, self.password = odoo, server, secrets.token_hex(8)
        self.keys = odoo.compute(_HIRE % (_GROUPS, self.password, f"Key {MARKUP}"))
        self._consoles, self._tokens = {}, {}
        self.define("office", POLICY)
        self.assign("asker", "office")

    def close(self):
        for console in self._consoles.values():
            console.close()

    def login(self, who):
        """The login and the key."""
        if who in self.keys:
            return f"console-{who}", self.keys[who]
        return who, self.odoo.running.accounts[who].key

    def uid(self, who):
        return self.odoo.id_of("res.users", self.login(who)[0], "login")

    def __getitem__(self, who):
        if who not in self._consoles:
            self._consoles[who] = self.server.sign_in(*self.login(who))
        return self._consoles[who]

    def token(self, who):
        if who not in self._tokens:
            self._tokens[who] = re.search(r"ogg_\w+", self[who].submit("/connections", label="Agent").text)[0]
        return self._tokens[who]

    def manage(self, path="/exposure", **fields):
        reply = self["admin"].submit(path, **fields)
        assert reply.status_code == 303, words(reply)

    def define(self, name, text):
        self.manage(action="create", policy=name, base="")
        self.manage(f"/exposure/{name}", action="text", text=text)

    def assign(self, who, policy):
        self.manage(action="assign", whom=f"user:{self.uid(who)}", policy=policy)

    def upload(self, who, name, content):
        return self[who].submit(
            "/connections/files", shown_on="/connections", files={"file": (name, content)}
        )

    async def call(self, who, tool, **arguments):
        async with self.server.agent(self.token(who)) as agent:
            return (await agent.call_tool(tool, arguments)).content[0].text

    async def read(self, who, model="res.partner", field="name"):
        return await self.call(who, "odoo_search_read", model=model, fields=[field], limit=1)

    async def plan(self, tool, who="asker", **arguments):
        """The path of a plan that waits, from the tool's own result."""
        result = await self.call(who, tool, **arguments)
        link = re.search(rf"{self.server.url}(/approvals/\w+)", result)
        assert link, result
        return link[1]

    async def edit(self, model, record, who="asker", **values):
        return await self.plan(
            "odoo_execute_method", who, model=model, method="write", ids=[record], values=values
        )

    def decide(self, who, path, decision):
        return self[who].submit(path, shown_on="/connections", decision=decision)

    def partner(self, name="Console Works"):
        return self.odoo.call("res.partner", "create", {"name": name, "city": "Ghent"})

    def lead(self):
        return self.odoo.call("crm.lead", "create", {"name": "Old name", "user_id": self.uid("asker")})

    def value(self, model, record, field):
        return self.odoo.rows(model, [("id", "=", record)], [field])[0][field]


def words(reply):
    """A page as it reads."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", reply.text)).split())


def hidden(reply):
    return dict(re.findall(r'name="(csrf|version)" value="(\w+)"', reply.text))


def unique(name):
    return f"{name}-{secrets.token_hex(3)}"
