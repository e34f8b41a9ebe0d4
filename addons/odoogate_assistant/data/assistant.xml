<?xml version="1.0" encoding="utf-8"?>
<odoo noupdate="1">
    <!-- Archived like OdooBot, so that it is in no list of contacts. It has no user. -->
    <record id="partner_assistant" model="res.partner">
        <field name="name">Assistant</field>
        <field name="active" eval="False"/>
        <field name="image_1920" type="base64" file="odoogate_assistant/static/description/icon.png"/>
    </record>

    <record id="exposure" model="odoogate.exposure">
        <field name="follow_relations" eval="True"/>
    </record>
</odoo>
