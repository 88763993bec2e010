"""The HTTP API, the owner's page and the chat widget. It needs the `serve` extra."""
