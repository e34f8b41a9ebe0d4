"""What is never sent, whatever the policy says."""

import re

from odoogate.odoo.schema import TEXT

_MODELS = re.compile(
    r"""
      ir\.(config_parameter|mail_server|logging|property|default|profile)
    | res\.(users\.(apikeys.*|identitycheck)|config\.settings|device.*|session|company\.ldap)
    | change\.password\..* | auth_totp\..* | auth\.(passkey|oauth|totp)\..* | certificate\..*
    | fetchmail\.server | iap\.account | payment\.token | account_edi_proxy_client\.user
    | google\.calendar\.credentials | microsoft\.calendar\.credentials
    | mail\.(push.*|partner\.device|ice\.server)
    | mail\.mail | sms\.sms | bus\.bus   # outgoing messages carry sign-up and reset links
    | mail\.tracking\.value              # old and new values of any field
    """,
    re.VERBOSE,
)
_NAMES = re.compile(
    r"""
      password | passwd | passphrase | secret(?!ar) | token | api_?key | private_?key | access_?key
    | credential | signature | hmac
    | (^|_)(t?otp|sessions?|sessionid|pass|pwd|pin)(_|\d|$)
    | (^|_)keys?$
    | (signup|webhook|invitation|kiosk|share)_url
    | ssnid | passport_id | identification_id | acc_number
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FIELDS = {
    "discuss.channel": {"uuid"},
    "mail.channel": {"uuid"},
    "hr.employee": {"barcode"},  # the badge that signs a person in
    "ir.attachment": {"index_content", "store_fname"},  # the file's text, and where it lies
    "res.partner.bank": {"account_number", "sanitized_account_number"},
    "spreadsheet.dashboard.share": {"full_url"},
}
_FILES = frozenset({"binary", "image"})


def is_secret_model(model: str) -> bool:
    return bool(_MODELS.fullmatch(model))


def why_secret(model: str, name: str, kind: str) -> str | None:
    """A boolean, number, date or relation whose name merely holds a secret's word is ordinary data."""
    if kind in _FILES:
        return "files and images are never sent"
    if name in _FIELDS.get(model, ()) or (kind in {*TEXT, "json"} and _NAMES.search(name)):
        return "text that is named like a secret is never sent"
    return None
