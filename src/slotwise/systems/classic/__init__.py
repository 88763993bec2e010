"""What the four classic trackers share: `window_dnn`, `nbt`, `glad` and `pointer`.

Each holds one value for a slot, and tracks the slots that it was trained on. Its `ontology` lists them. NBT and GLAD
also share `candidates`, which trains and runs any network that rates every slot and value in a turn.
"""
