"""One call of each feature. The customer and the dates change with the round."""

from datetime import UTC, datetime, timedelta

MOVE, ITEM, ORDER = "account.move", "account.move.line", "sale.order"
INVOICES = [["move_type", "=", "out_invoice"], ["state", "=", "posted"]]


def features(number):
    """By name: a tool, and its arguments."""
    today = datetime.now(UTC).date()
    word, country = f"{number * 37 % 256:02x}", ("Germany", "Japan", "United States")[number % 3]
    since = str(today - timedelta(365 + 11 * number))
    totals = {"model": MOVE, "domain": INVOICES, "measures": ["amount_total:sum"]}

    def search(model, domain, **more):
        return "odoo_search_read", {"model": model, "domain": domain, **more}

    def report(name, **more):
        return "odoo_report", {"name": name, **more}

    return {
        "Describe a model": ("odoo_describe_model", {"model": MOVE}),
        "Contacts by part of a name": search("res.partner", [["name", "ilike", word]]),
        "Latest journal items": search(ITEM, [["debit", ">", number]], limit=100),
        "Orders with their lines": search(
            ORDER, [["amount_total", ">", number]], fields=["name", "order_line.name"]
        ),
        "Invoices of customers in a country": search(
            MOVE, [*INVOICES, ["partner_id.country_id", "=", country]]
        ),
        "Recent invoice items, by a path": search(
            ITEM,
            [["move_id.move_type", "=", "out_invoice"], ["date", ">", str(today - timedelta(70 + number))]],
        ),
        "Count journal items": ("odoo_aggregate", {"model": ITEM, "domain": [["credit", ">", number]]}),
        "Total by month": ("odoo_aggregate", {**totals, "group_by": ["invoice_date:month"]}),
        "Ten largest customers": ("odoo_aggregate", {**totals, "group_by": ["partner_id"], "limit": 10}),
        "Total by customer's country": ("odoo_aggregate", {**totals, "group_by": ["partner_id.country_id"]}),
        "Aged receivables": report("aged_receivables"),
        "Aged receivables, a month ago": report(
            "aged_receivables", as_of=str(today - timedelta(30 + number))
        ),
        "Aged receivables, a year ago": report("aged_receivables", as_of=since),
        "Revenue by month": report("revenue", group_by="month", date_from=since),
        "Revenue by customer": report("revenue", group_by="customer", date_from=since),
        "Open invoices": report("open_invoices"),
        "Quotations": report("quotations"),
        "Customers": report("customers"),
        "Stock": report("stock"),
        "Pipeline": report("pipeline"),
        "Overdue tasks": report("overdue_tasks"),
    }
