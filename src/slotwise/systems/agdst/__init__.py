"""AG-DST: "Amendable Generation for Dialogue State Tracking" (Tian et al. 2021).

One network reads the latest exchange and the previous state and writes a draft of the new state. It then reads the
same exchange and that draft, and writes the state again, amended. It learns to amend on corrupted gold states.

Departures from the paper:
- The network is GPT-2, causal throughout, where the paper's PLATO-2 reads its source in both directions.
- The exchange comes before the token that names the pass, so that both passes share its encoding.
- Decoding is greedy, where the paper has a beam of five.
- With `mark_names`, names are marked from the database. The paper marks them from gold spans, in the test set too.
- Corrupted states are drawn afresh in every epoch, and confusable slots are found from the schema.
- The second pass may read earlier exchanges (`amending_exchanges`), and may learn from stale and spurious values
  (`inherited_rate`) and from the network's own drafts (`rollout_share`).
- With `all_slots` off, a state lists only the slots that are set, where the paper lists all.
- With an `amending_share` below one, only that share of the turns teach the second pass, where in the paper all do.
- Where training has requests, they are written after the state.
"""
