"""AG-DST: "Amendable Generation for Dialogue State Tracking" (Tian et al. 2021).

One network reads the latest exchange and the previous state and writes a draft of the new state. It then reads the
same exchange and that draft, and writes the state again, amended. It learns to amend on corrupted gold states.

Departures from the paper:
- The network is GPT-2, causal throughout, where the paper's PLATO-2 reads its source in both directions.
- The exchange comes before the token that names the pass, so that both passes share its encoding.
- Decoding is greedy, where the paper has a beam of five.
- Names in the text are not marked: the paper marks them from gold spans, in the test set too.
- Corrupted states are drawn afresh in every epoch, and confusable slots are found from the schema.
- Where training has requests, they are written after the state.
"""
