<?xml version="1.0" encoding="utf-8"?>
<odoo>
    <record id="view_exposure_form" model="ir.ui.view">
        <field name="model">odoogate.exposure</field>
        <field name="arch" type="xml">
            <form create="0" delete="0" duplicate="0">
                <header>
                    <button name="action_preview" type="object" string="What Would Leave" class="btn-primary"/>
                    <button name="action_load_standard" type="object" string="Load Standard Preset"/>
                    <button name="action_toml" type="object" string="Import or Export"/>
                </header>
                <sheet>
                    <p class="text-muted">
                        The assistant reads only what is listed here, and only what the person asking may read.
                        What it reads goes to the provider. Files, images and secrets are never sent.
                    </p>
                    <group>
                        <group><field name="follow_relations"/></group>
                        <group><field name="archived"/></group>
                    </group>
                    <field name="rule_ids">
                        <list editable="bottom" limit="200">
                            <field name="model_id" options="{'no_create': True, 'no_open': True}"
                                   domain="[('transient', '=', False), ('abstract', '=', False)]"/>
                            <field name="model"/>
                            <field name="access" width="110px"/>
                            <field name="all_fields" width="90px" invisible="access != 'read'"/>
                            <field name="field_ids" widget="many2many_tags" options="{'no_create': True}"
                                   domain="[('model_id', '=', model_id)]" invisible="access != 'read'"
                                   context="{'hide_model': True}"/>
                            <field name="hidden_field_ids" widget="many2many_tags" options="{'no_create': True}"
                                   domain="[('model_id', '=', model_id)]" context="{'hide_model': True}"/>
                            <field name="row_limit"/>
                        </list>
                    </field>
                </sheet>
            </form>
        </field>
    </record>

    <record id="action_exposure" model="ir.actions.act_window">
        <field name="name">Exposure</field>
        <field name="path">assistant-exposure</field>
        <field name="res_model">odoogate.exposure</field>
        <field name="res_id" ref="exposure"/>
        <field name="view_mode">form</field>
    </record>
</odoo>
