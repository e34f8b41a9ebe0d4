<?xml version="1.0" encoding="utf-8"?>
<odoo>
    <record id="view_exposure_toml_form" model="ir.ui.view">
        <field name="model">odoogate.exposure.toml</field>
        <field name="arch" type="xml">
            <form>
                <p class="text-muted">
                    This is the gateway's policy format. Importing replaces the whole exposure with the text below.
                </p>
                <group><field name="upload" options="{'accepted_file_extensions': '.toml'}"/></group>
                <field name="text" class="font-monospace w-100"/>
                <footer>
                    <button name="action_import" type="object" string="Import" class="btn-primary"/>
                    <button name="action_export" type="object" string="Download"/>
                    <button special="cancel" string="Close"/>
                </footer>
            </form>
        </field>
    </record>

    <record id="view_exposure_verdict_list" model="ir.ui.view">
        <field name="model">odoogate.exposure.verdict</field>
        <field name="arch" type="xml">
            <list create="0" edit="0" delete="0" groups_limit="200" decoration-muted="leaves != 'yes'">
                <field name="model"/>
                <field name="field"/>
                <field name="label"/>
                <field name="leaves"/>
                <field name="because"/>
            </list>
        </field>
    </record>

    <record id="view_exposure_verdict_search" model="ir.ui.view">
        <field name="model">odoogate.exposure.verdict</field>
        <field name="arch" type="xml">
            <search>
                <field name="field" filter_domain="['|', ('field', 'ilike', self), ('label', 'ilike', self)]"/>
                <field name="model"/>
                <filter name="leaves" string="Leaves" domain="[('leaves', '=', 'yes')]"/>
                <filter name="stays" string="Stays" domain="[('leaves', '!=', 'yes')]"/>
                <group>
                    <filter name="by_model" string="Model" context="{'group_by': 'model'}"/>
                </group>
            </search>
        </field>
    </record>

    <record id="action_exposure_verdict" model="ir.actions.act_window">
        <field name="name">What Would Leave</field>
        <field name="res_model">odoogate.exposure.verdict</field>
        <field name="view_mode">list</field>
        <field name="context">{'search_default_leaves': 1, 'search_default_by_model': 1}</field>
        <field name="help" type="html">
            <p class="o_view_nocontent_empty_folder">Nothing here would leave</p>
        </field>
    </record>
</odoo>
