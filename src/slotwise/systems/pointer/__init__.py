"""The pointer tracker: "An End-to-end Approach for Handling Unknown Slot Values in DST" (Xu and Hu 2018).

A BiLSTM reads the whole dialogue. For each slot, a gate says "none", "don't care" or "other", and for "other" a decoder
points at the first and then the last word of the value. So it needs no list of values. In training, the words of values
are sometimes replaced by zeros, which teaches it to find an unknown value by its context.

Departures from the paper:
- One pointer network and one gate network serve all slots, and the gate also says which slots are asked about.
- The end is sought within a few words after the start, where the paper counts an end before the start as an error.
- Spans are mapped to values by the schema's lexicon and by aliases mined from training, not by hand-written rules.
- The settings `gate_pooling` and `occurrence` have values besides the paper's.
"""
