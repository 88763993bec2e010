"""What an assistant talks about: table files, domain files and the built-in domains."""

from slotwise.domains.live import LiveDomain
from slotwise.domains.load import DEFAULT_DOMAIN, LoadedDomain, load_domain

__all__ = ["DEFAULT_DOMAIN", "LiveDomain", "LoadedDomain", "load_domain"]
