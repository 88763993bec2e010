"""Recipes, and the one loop that trains every system. Only `recipe` can be imported without the `train` extra."""
