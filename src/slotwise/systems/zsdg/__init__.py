"""ZSDG: "Zero-Shot Dialog Generation with Cross-Domain Latent Actions" (Zhao and Eskenazi 2018).

One recognition network maps utterances and their annotations to latent actions. A hierarchical encoder maps a context
to the same space, and a decoder with attention and a pointer-sentinel writes the reply from there. Action Matching
trains on dialogues and on seed responses in turn, pulling each pair of latent actions together, so that a domain known
only by its seeds can be spoken of. It keeps no state: a database query is something that it says.

Departures from the paper:
- It is smaller, and attention is bilinear where the paper's is additive.
- The vocabulary has no word of a test set. Training hides some values, so that unknown words are copied.
- An example is a whole dialogue, whose replies share one pass of the encoders.
- The encoders are not told the domain. The decoder is given it at every step, and it biases the choice of words;
  in the paper every utterance begins with it.
- With copying, the encoder takes an annotation's values for unknown words.
"""
