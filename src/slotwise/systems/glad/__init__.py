"""GLAD: "Global-Locally Self-Attentive Dialogue State Tracker" (Zhong, Xiong and Socher 2018).

The utterance, each system act and each candidate are encoded by a BiLSTM with self-attention that all slots share,
mixed with one that is the slot's own. One scorer asks whether the utterance says the candidate, and another whether
it accepts a system act that does. Requests are one more slot.

Departures from the paper:
- The default word vectors come from a pretrained encoder, and the letter n-grams' are hashed, where the paper has GloVe
  and pretrained n-grams.
- Candidates are the schema's and the training labels'. The released code takes them from the test labels too.
- The loss is summed over a slot's values, not averaged.
- Ratings are averaged over recognition hypotheses by their probabilities.
"""
