"""What the company lets out: the policy file, what is never sent, and the decision on each field."""
