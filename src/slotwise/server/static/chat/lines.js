// The lines of a conversation.

import { button, fill, forScreenReaders, make } from "../shared/dom.js";
import { cardsOf } from "./cards.js";
import { WORDS } from "./words.js";

const SLOW_SECONDS = 5;

const bubble = (speaker, text) => make("p", { className: "bubble" }, forScreenReaders(WORDS[speaker]), text);

// A turn that set the state has JSON as its text, so it is told by the chip that went.
export function saidIn(turn, before) {
  if (!turn.text.startsWith("/state {")) return turn.text;
  const gone = before?.display?.chips.filter(({ table, slot }) => turn.state[table]?.[slot] === undefined) ?? [];
  return gone.length === 1 ? WORDS.remove(gone[0].label) : WORDS.changed;
}

export const assistantLine = (text, display, say) => make("li", { className: "assistant" }, bubble("assistant", text), cardsOf(display, say));

export const userLine = (text) => make("li", { className: "user" }, bubble("you", text), make("p", { className: "status" }));

// Show under a user's line how its message stands. One that has been answered needs no note.
export function setStatus(line, message, retry) {
  const status = message?.status ?? "answered";
  if (line.dataset.status === status) return;
  line.dataset.status = status;
  clearTimeout(line.timer);
  const note = line.lastChild;
  if (status === "answered") return fill(note);
  if (status !== "sending") {
    return fill(note, make("span", { role: "alert" }, WORDS[status] ?? message.detail), button(WORDS.retry, retry, { className: "small quiet" }));
  }
  fill(note, WORDS.sending);
  line.timer = setTimeout(() => fill(note, WORDS.slow), 1000 * SLOW_SECONDS);
}
