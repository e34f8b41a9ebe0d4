"""Business tasks for judging a model, each graded on what Odoo itself then holds."""
