<?xml version="1.0" encoding="utf-8"?>
<odoo>
    <record id="privilege_assistant" model="res.groups.privilege">
        <field name="name">Assistant</field>
        <field name="category_id" ref="base.module_category_productivity"/>
    </record>

    <record id="group_manager" model="res.groups">
        <field name="name">Assistant Manager</field>
        <field name="comment">Says what the assistant may read, and sees everyone's tool calls.</field>
        <field name="privilege_id" ref="privilege_assistant"/>
        <field name="implied_ids" eval="[Command.link(ref('base.group_user'))]"/>
        <field name="user_ids" eval="[Command.link(ref('base.user_root')), Command.link(ref('base.user_admin'))]"/>
    </record>

    <!-- For no group in particular, so that no group's rule widens it. -->
    <record id="rule_question_own" model="ir.rule">
        <field name="name">Assistant: a question and its answer are the asker's alone</field>
        <field name="model_id" ref="model_odoogate_question"/>
        <field name="domain_force">[('user_id', '=', user.id)]</field>
    </record>

    <record id="rule_call_own" model="ir.rule">
        <field name="name">Assistant: people see their own calls</field>
        <field name="model_id" ref="model_odoogate_call"/>
        <field name="groups" eval="[Command.link(ref('base.group_user'))]"/>
        <field name="domain_force">[('user_id', '=', user.id)]</field>
    </record>

    <record id="rule_call_manager" model="ir.rule">
        <field name="name">Assistant: managers see everyone's calls</field>
        <field name="model_id" ref="model_odoogate_call"/>
        <field name="groups" eval="[Command.link(ref('group_manager'))]"/>
        <field name="domain_force">[(1, '=', 1)]</field>
    </record>

    <record id="rule_verdict_own" model="ir.rule">
        <field name="name">Assistant: each manager has their own preview</field>
        <field name="model_id" ref="model_odoogate_exposure_verdict"/>
        <field name="domain_force">[('create_uid', '=', user.id)]</field>
    </record>
</odoo>
