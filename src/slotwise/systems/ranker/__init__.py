"""The ranker: slotwise's own tracker.

One pass of a small encoder reads the latest turns. Each slot is a query, made from its name, description and current
value, that attends to the text and to the other slots. One tied scorer then chooses, for each slot, among keeping its
value, clearing it, "don't care", a pointed span and any number of candidates. No weight belongs to one slot.

A turn runs through `text`, `candidates`, `features`, `network` and `decoding`, in that order, and `tracker` joins them.
Only `network`, `learner` and `int8` need PyTorch.
"""
