"""Why a system's states are wrong, and which labels look wrong. `page` needs the `report` extra."""
