"""`slotwise mcp`"""

import sys
from contextlib import redirect_stdout

from slotwise.cli.shared import DomainArgument, ModelOption, NowOption, StoreOption, TimezoneOption
from slotwise.errors import needs_extra


def mcp(
    domain: DomainArgument = None,
    model: ModelOption = None,
    now: NowOption = None,
    timezone: TimezoneOption = None,
    store: StoreOption = None,
) -> None:
    """Offer the tables and their actions to an agent, as Model Context Protocol tools on standard input and output."""
    with needs_extra("mcp"):
        from slotwise.server.mcp import serve_stdio
    from slotwise.assistant import Assistant

    with redirect_stdout(sys.stderr):  # A callback's file may print as it is loaded.
        assistant = Assistant(domain, model, now=now, timezone=timezone, store=store)
    assistant.notify()
    serve_stdio(assistant)
