"""The trackers and responders, each behind the common protocols."""

from slotwise.systems.saved import Model, load_model

__all__ = ["Model", "load_model"]
