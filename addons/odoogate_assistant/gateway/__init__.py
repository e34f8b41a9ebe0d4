"""Plain Python between Odoo and the odoogate package. No model is defined here."""
