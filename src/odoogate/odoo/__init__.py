"""Talking to Odoo as one user: the Backend protocol, what the user has, and version differences."""
