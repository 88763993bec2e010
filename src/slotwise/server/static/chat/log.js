// The scrolling list of a conversation's lines. Those that stand are left alone, so a screen reader says only the new.

import { make } from "../shared/dom.js";
import { assistantLine, saidIn, setStatus, userLine } from "./lines.js";
import { WORDS } from "./words.js";

const searchOf = (turn) => JSON.stringify([turn.state, turn.order]);

// "The second one" counts within the last list, which stands while its rows are looked at one by one.
function currentList(turns) {
  const turn = turns.findLast((it) => it.display?.cards.length !== 1);
  return turn && searchOf(turn) === searchOf(turns.at(-1)) ? turn : null;
}

export function logOf(conversation, send) {
  const list = make("ol");
  const element = make("div", { className: "log", role: "log", ariaLabel: WORDS.conversation, tabIndex: 0 }, list);
  let known = new Map();

  function draw() {
    const { start, turns, unanswered, isBusy, last } = conversation;
    const lines = new Map();
    const add = (key, build) => lines.set(key, known.get(key) ?? build()).get(key);
    const addUnanswered = (isDue) => {
      for (const message of unanswered.filter((it) => isDue(it.after) && !lines.has(it.key))) {
        const line = add(message.key, () => userLine(message.text ?? WORDS.remove(message.chip.label)));
        setStatus(line, message, () => send(conversation.unanswered.find((it) => it.key === message.key)));
      }
    };

    if (start) add(start.id, () => assistantLine(start.greeting));
    const choosable = currentList(turns);
    turns.forEach((turn, at) => {
      addUnanswered((after) => after < turn.number);
      setStatus(add(turn.key ?? `said ${turn.number}`, () => userLine(saidIn(turn, turns[at - 1]))));
      const reply = add(`${turn.number} ${turn.reply}`, () => assistantLine(turn.reply, turn.display, (text) => send({ text })));
      reply.classList.toggle("latest", turn === last && !isBusy);
      reply.classList.toggle("choosable", turn === choosable && !isBusy);
    });
    addUnanswered(() => true);

    const hasGrown = list.lastChild !== [...lines.values()].at(-1);
    for (const [key, line] of known) if (!lines.has(key)) line.remove();
    [...lines.values()].forEach((line, at) => list.children[at] === line || list.insertBefore(line, list.children[at]));
    known = lines;
    list.lang = start?.language ?? "";
    return hasGrown;
  }

  // To the last thing said, so that a long answer is read from its start.
  function scroll() {
    element.scrollTop = [...list.querySelectorAll(".user")].at(-1)?.offsetTop - 12 || 0;
  }

  return { element, draw, scroll };
}
