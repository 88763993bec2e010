"""The DNN tracker: "Deep Neural Network Approach for the Dialog State Tracking Challenge" (Henderson et al. 2013).

It reads no words, only scored SLU hypotheses and system acts. Hand-made features describe a candidate value in each of
the last turns, and one network with tied weights scores every candidate, however many there are. A learned scalar
scores "none of these". Nothing is recurrent: the window and a sum over older turns are the only memory.

Departures from the paper, which tracked bus timetables in the first challenge:
- A value that the system asks to have confirmed is a candidate too, and `deny` counts as negating.
- The turns before the window are summed, unless `older_turns` is off.
- With `asr_weight`, acts that rules derive from the ASR list are averaged with the supplied SLU list.
- Requests are tracked by a second network of the same kind, in which a slot's one candidate is "asked about".
- The optimiser is AdamW, and dev accuracy chooses the epoch.
"""
