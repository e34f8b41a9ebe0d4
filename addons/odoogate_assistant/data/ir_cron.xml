<?xml version="1.0" encoding="utf-8"?>
<odoo noupdate="1">
    <!-- Each question triggers it. The interval only catches what a failed run left behind. -->
    <record id="ir_cron_answer" model="ir.cron">
        <field name="name">Assistant: answer questions</field>
        <field name="model_id" ref="model_odoogate_question"/>
        <field name="state">code</field>
        <field name="code">model._cron_answer()</field>
        <field name="user_id" ref="base.user_root"/>
        <field name="priority">0</field>
        <field name="interval_number">1</field>
        <field name="interval_type">hours</field>
        <field name="nextcall" eval="DateTime.now() + timedelta(hours=1)"/>
    </record>

    <record id="ir_cron_forget" model="ir.cron">
        <field name="name">Assistant: remove old questions and calls</field>
        <field name="model_id" ref="model_odoogate_question"/>
        <field name="state">code</field>
        <field name="code">model._cron_forget()</field>
        <field name="user_id" ref="base.user_root"/>
        <field name="interval_number">1</field>
        <field name="interval_type">days</field>
        <field name="nextcall" eval="DateTime.now() + timedelta(days=1)"/>
    </record>
</odoo>
