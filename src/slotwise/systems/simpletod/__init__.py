"""SimpleTOD: "A Simple Language Model for Task-Oriented Dialogue" (Hosseini-Asl et al. 2020).

One causal language model reads the whole dialogue and writes the belief. Writing pauses while the belief is run as a
query. The model then reads how many rows match, and writes its actions and a delexicalised response.

Departures from the paper, each of which a setting undoes:
- A marker, slot or placeholder is one added token, not several of ordinary text (`added_tokens`).
- The loss leaves out the context (`context_weight`).

Others:
- Placeholders name no domain, and a tracking model lists only the slots that are set.
- The database segment holds the count alone. The paper adds whether booking is possible, from the user's goal.
- Where training has requests, they are written after the belief.
"""
