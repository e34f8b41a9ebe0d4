<?xml version="1.0" encoding="utf-8"?>
<odoo>
    <record id="view_call_list" model="ir.ui.view">
        <field name="model">odoogate.call</field>
        <field name="arch" type="xml">
            <list create="0" edit="0" delete="0" decoration-danger="outcome != 'OK'">
                <field name="create_date"/>
                <field name="user_id" widget="many2one_avatar_user"/>
                <field name="tool"/>
                <field name="model"/>
                <field name="operation"/>
                <field name="record_ids" optional="show"/>
                <field name="row_count"/>
                <field name="duration"/>
                <field name="outcome"/>
            </list>
        </field>
    </record>

    <record id="view_call_pivot" model="ir.ui.view">
        <field name="model">odoogate.call</field>
        <field name="arch" type="xml">
            <pivot>
                <field name="user_id" type="row"/>
                <field name="outcome" type="col"/>
            </pivot>
        </field>
    </record>

    <record id="view_call_graph" model="ir.ui.view">
        <field name="model">odoogate.call</field>
        <field name="arch" type="xml">
            <graph type="bar" stacked="1">
                <field name="create_date" interval="day"/>
                <field name="outcome"/>
            </graph>
        </field>
    </record>

    <record id="view_call_search" model="ir.ui.view">
        <field name="model">odoogate.call</field>
        <field name="arch" type="xml">
            <search>
                <field name="model"/>
                <field name="user_id"/>
                <field name="tool"/>
                <field name="outcome"/>
                <filter name="own" string="Mine" domain="[('user_id', '=', uid)]"/>
                <separator/>
                <filter name="refused" string="Refused" domain="[('outcome', '!=', 'OK')]"/>
                <separator/>
                <filter name="time" string="Time" date="create_date"/>
                <group>
                    <filter name="by_user" string="User" context="{'group_by': 'user_id'}"/>
                    <filter name="by_model" string="Model" context="{'group_by': 'model'}"/>
                    <filter name="by_outcome" string="Outcome" context="{'group_by': 'outcome'}"/>
                </group>
            </search>
        </field>
    </record>

    <record id="action_call" model="ir.actions.act_window">
        <field name="name">Tool Calls</field>
        <field name="path">assistant-calls</field>
        <field name="res_model">odoogate.call</field>
        <field name="view_mode">list,pivot,graph</field>
    </record>
</odoo>
