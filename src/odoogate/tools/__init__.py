"""The registry of tools, resources and prompts, and the one road that every call takes."""
