<?xml version="1.0" encoding="utf-8"?>
<odoo>
    <record id="view_provider_wizard_form" model="ir.ui.view">
        <field name="model">odoogate.provider.wizard</field>
        <field name="arch" type="xml">
            <form>
                <group>
                    <field name="provider"/>
                    <field name="url" invisible="provider == 'simulated'" required="provider != 'simulated'"/>
                    <field name="model" placeholder="Chosen by odoogate" invisible="provider == 'simulated'"/>
                    <field name="key" password="True" autocomplete="new-password" placeholder="Paste it here"
                           invisible="provider == 'simulated'"/>
                </group>
                <p class="text-muted" invisible="provider != 'simulated'">
                    The simulated provider follows a few fixed rules. It uses no AI model and sends nothing anywhere.
                </p>
                <p class="text-muted" invisible="provider == 'simulated'">
                    Questions, and the exposed data that answers them, are sent to this address.
                </p>
                <p class="text-muted" invisible="not has_key">
                    A key is stored for this address. It is never shown. Leave the field empty to keep it.
                </p>
                <footer>
                    <button name="action_close" type="object" string="Save" class="btn-primary"/>
                    <button special="cancel" string="Cancel"/>
                </footer>
            </form>
        </field>
    </record>

    <record id="action_provider_wizard" model="ir.actions.act_window">
        <field name="name">Provider</field>
        <field name="res_model">odoogate.provider.wizard</field>
        <field name="view_mode">form</field>
        <field name="target">new</field>
    </record>
</odoo>
