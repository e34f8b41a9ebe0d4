<?xml version="1.0" encoding="utf-8"?>
<odoo>
    <menuitem id="menu_root" name="Assistant" groups="base.group_user" sequence="240"
              web_icon="odoogate_assistant,static/description/icon.png">
        <menuitem id="menu_question" action="action_question" sequence="10"/>
        <menuitem id="menu_call" action="action_call" sequence="20"/>
        <menuitem id="menu_configuration" name="Configuration" sequence="30">
            <menuitem id="menu_exposure" action="action_exposure" groups="group_manager" sequence="10"/>
            <menuitem id="menu_provider" action="action_provider_wizard" groups="base.group_system" sequence="20"/>
        </menuitem>
    </menuitem>
</odoo>
