from typing import Any, Self

from markupsafe import Markup
from odoo import Command, api, fields, models
from odoo.exceptions import AccessError

from odoogate.text import from_html, visible

from ..gateway.answer import link


class DiscussChannel(models.Model):
    _inherit = "discuss.channel"

    odoogate_about = fields.Char(groups=fields.NO_ACCESS, copy=False, help="As in: sale.order #7")

    @api.model
    def odoogate_open_chat(self, res_model: str | None = None, res_id: int | None = None) -> int:
        """The top bar's button. The record that is open, or none, holds until it is pressed again."""
        if not self.env.user._odoogate_may_ask():
            raise AccessError(self.env._("The assistant is for internal users with a contact of their own."))
        chat = self._odoogate_chat()
        chat.channel_pin(True)
        record = self._odoogate_readable(res_model, res_id)
        about = f"{res_model} #{res_id}" if record else False
        if about != chat.sudo().odoogate_about:
            chat.sudo().odoogate_about = about
            notice = (
                self.env._("is looking at %s", link(record._name, record.id, record.display_name))
                if record
                else self.env._("is no longer looking at a record")
            )
            chat._odoogate_say(Markup("<span>%s</span>") % notice, message_type="notification")
        return chat.id

    def _odoogate_readable(self, res_model: object, res_id: object) -> Any:
        model = self.env.get(res_model) if isinstance(res_model, str) else None
        if model is None or model._abstract or type(res_id) is not int or not model.has_access("read"):
            return None
        return model.with_context(active_test=False).search([("id", "=", res_id)])

    def _message_post_after_hook(self, message: Any, msg_vals: dict[str, Any]) -> Any:
        result = super()._message_post_after_hook(message, msg_vals)
        # The asker is whoever is logged in. A message's author is whatever its sender likes.
        if message.message_type == "comment" and self._odoogate_is_own_chat():
            text = visible(from_html(str(message.body or "")))
            self.env["odoogate.question"]._ask(text, self.sudo().odoogate_about)
        return result

    def _odoogate_is_own_chat(self) -> bool:
        """Whether the current user and the assistant are alone here. A parent's members would read along."""
        chat, user = self.sudo().with_context(active_test=False), self.env.user
        if chat.channel_type != "chat" or chat.parent_channel_id or len(chat.channel_member_ids) != 2:
            return False
        pair = self._odoogate_assistant() | user.partner_id
        return len(pair) == 2 and chat.channel_member_ids.partner_id == pair and user._odoogate_may_ask()

    @api.model
    def _odoogate_assistant(self) -> Any:
        partner = self.env.ref("odoogate_assistant.partner_assistant", raise_if_not_found=False)
        return (partner or self.env["res.partner"]).sudo()

    @api.model
    def _odoogate_chat(self) -> Self:
        """The current user's own chat. Odoo's `_get_or_create_chat` would take one with a guest in it."""
        channels, assistant = self.with_env(self.env(context={})), self._odoogate_assistant()
        members = [
            ("channel_member_ids.partner_id", "=", each.id) for each in (assistant, self.env.user.partner_id)
        ]
        found = channels.search([("channel_type", "=", "chat"), *members], order="id")
        return found.filtered(lambda chat: chat._odoogate_is_own_chat())[:1] or channels.create(
            {
                "name": assistant.name,
                "channel_type": "chat",
                "channel_partner_ids": [Command.link(assistant.id)],
            }
        )

    def _odoogate_say(self, body: str, message_type: str = "comment") -> None:
        # As the superuser, who is in nobody's chat, so that it is not taken for a question.
        chat = self.with_env(self.env(user=api.SUPERUSER_ID, context={}))
        chat.message_post(
            author_id=self._odoogate_assistant().id,
            body=body,
            message_type=message_type,
            subtype_xmlid="mail.mt_comment",
        )

    def _odoogate_typing(self, is_typing: bool) -> None:
        assistant = self._odoogate_assistant()
        members = self.sudo().with_context(active_test=False).channel_member_ids
        members.filtered(lambda member: member.partner_id == assistant)._notify_typing(is_typing)
