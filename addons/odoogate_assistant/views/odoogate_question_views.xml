<?xml version="1.0" encoding="utf-8"?>
<odoo>
    <record id="view_question_list" model="ir.ui.view">
        <field name="model">odoogate.question</field>
        <field name="arch" type="xml">
            <list create="0" edit="0" delete="0" decoration-danger="state == 'failed'">
                <field name="create_date"/>
                <field name="text"/>
                <field name="about"/>
                <field name="duration"/>
                <field name="state"/>
            </list>
        </field>
    </record>

    <record id="view_question_form" model="ir.ui.view">
        <field name="model">odoogate.question</field>
        <field name="arch" type="xml">
            <form create="0" edit="0" delete="0">
                <sheet>
                    <group>
                        <field name="text"/>
                        <field name="about" invisible="not about"/>
                        <field name="create_date"/>
                        <field name="state"/>
                    </group>
                    <separator string="Answer"/>
                    <field name="answer"/>
                    <separator string="Tool Calls"/>
                    <field name="call_ids"/>
                </sheet>
            </form>
        </field>
    </record>

    <record id="view_question_search" model="ir.ui.view">
        <field name="model">odoogate.question</field>
        <field name="arch" type="xml">
            <search>
                <field name="text"/>
                <filter name="failed" string="Failed" domain="[('state', '=', 'failed')]"/>
            </search>
        </field>
    </record>

    <record id="action_question" model="ir.actions.act_window">
        <field name="name">My Questions</field>
        <field name="path">assistant</field>
        <field name="res_model">odoogate.question</field>
        <field name="view_mode">list,form</field>
        <field name="help" type="html">
            <p class="o_view_nocontent_smiling_face">You have asked nothing yet</p>
            <p>Press the wand in the top bar to open your chat with the assistant.</p>
        </field>
    </record>
</odoo>
