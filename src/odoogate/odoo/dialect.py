"""How versions of Odoo differ. Nothing outside this package looks at a version number."""

from dataclasses import dataclass, field


@dataclass
class Dialect:
    """The version gives a first guess; `Reader` corrects it where the server lacks a method."""

    specifications: bool  # web_search_read takes a nested specification, and ORDER BY takes NULLS LAST
    formatted_groups: bool  # formatted_read_group exists; read_group is then gone or changed
    lists_distinct: bool  # it has the aggregate array_agg_distinct
    groups_translations: bool  # groups of translated text are in the user's language
    negates_computed: bool  # a negative or empty test is right on a field that is not a column
    has_access: bool  # it replaces check_access_rights and check_access_rule
    escapes_messages: bool  # message_post takes a string as text, not as HTML
    defaults_take_ids: set[str] = field(default_factory=set)  # models whose default_get lacks @api.model

    @classmethod
    def guess(cls, major: int) -> "Dialect":
        return cls(
            specifications=major >= 17,
            formatted_groups=major >= 18,  # it arrived between two releases, in saas~18.2
            lists_distinct=major >= 19,
            groups_translations=major >= 16,
            negates_computed=major >= 19,
            has_access=major >= 18,
            escapes_messages=major >= 17,
        )
