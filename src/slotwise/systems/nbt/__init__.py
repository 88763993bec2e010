"""NBT: "Neural Belief Tracker: Data-Driven Dialogue State Tracking" (Mrkšić et al. 2017).

Each slot has its own network over frozen word vectors. It encodes the user's n-grams, by sums (DNN) or by convolutions
(CNN), and decides for each candidate value whether the turn expresses it, directly or by answering the system's request
or confirmation. Ratings are averaged over recognition hypotheses, and mixed with those of the turn before.

Departures from the paper:
- The default vectors come from a pretrained encoder, where the paper has Paragram-SL999.
- Every candidate of a turn is rated, and wrong ones are weighted down, where the paper samples them.
- A goal stays until another value is detected. Read literally, the paper's rule forgets it after one turn.
- The DNN's sums of n-grams are scaled down, the longer n-grams' the more, so that they do not saturate its sigmoids.
- Some units start as detectors of the slot's values, not at random.
"""
