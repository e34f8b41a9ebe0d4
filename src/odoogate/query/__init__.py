"""Arguments become a checked query, and a checked query becomes a Table."""
