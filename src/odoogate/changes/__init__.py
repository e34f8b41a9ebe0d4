"""Changes: a request becomes a plan, a plan gets consent, runs once, and is read back."""
