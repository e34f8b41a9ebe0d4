"""Ready-made agents. They call the same tools as any client, so policy, plans and audit apply unchanged."""
