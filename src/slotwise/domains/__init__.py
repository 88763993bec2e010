"""What an assistant talks about: table files, domain files and the built-in town."""

from slotwise.domains.load import DEFAULT_DOMAIN, LoadedDomain, load_domain

__all__ = ["DEFAULT_DOMAIN", "LoadedDomain", "load_domain"]
