"""Many people behind one gateway, each with their own Odoo key. It knows nothing of HTTP."""
