"""Recipes, and the one loop that trains every system. PyTorch is imported only when training starts."""

from slotwise.training.adapting import adapt
from slotwise.training.recipe import Recipe, load_recipe
from slotwise.training.run import train

__all__ = ["Recipe", "adapt", "load_recipe", "train"]
