"""Sequicity, or TSCP: the single sequence-to-sequence dialogue system of Lei et al. (2018).

A two-stage CopyNet reads the last belief span, the last reply and the user's words. It writes the new span, the
database is queried by it, and a second decoder writes the reply from the span and the number of matches. Policy
gradient then rewards replies that hold the placeholders asked for.

Departures from the paper:
- A value that does not show its slot, such as "don't care" or a number, has a marker for the slot before it.
- A copied value that training knows only as ordinary words leaves the slot's old value standing.
- The reply decoder attends to the source as well as to the span.
- The default word vectors come from a pretrained encoder, where the paper has GloVe.
- The vocabulary comes from the train split alone, and training hides some values so that copying is learnt.
- The supervised loss stays on during policy gradient, and the rate falls in a line where the paper halves it.
"""
