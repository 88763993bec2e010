// The chat, and beside it what was understood.

import { Conversation } from "../chat/conversation.js";
import { chatWindow } from "../chat/window.js";
import { WORDS } from "../chat/words.js";
import { button, fill, make } from "../shared/dom.js";
import { call } from "./api.js";
import { slotsInWords } from "./constraints.js";
import { cellText, counted, hint, row, sureness, table } from "./view.js";

function source({ text, start, end }) {
  const letters = [...text]; // The server counts code points.
  const part = (...range) => letters.slice(...range).join("");
  return hint(part(0, start), make("mark", {}, part(start, end)), part(end));
}

function slotsOf(turn, before) {
  const held = slotsInWords(before?.state ?? {});
  return [...slotsInWords(turn?.state ?? {})].map(([key, words]) => {
    const evidence = turn.insight?.evidence[key];
    const className = held.get(key) === words ? "slot" : "slot changed";
    return make("div", { className }, make("span", {}, make("b", {}, key), ` ${words}`), sureness(evidence?.confidence), evidence?.text ? source(evidence) : null);
  });
}

export function chatView(section) {
  const conversation = new Conversation(call, "conversation");
  const chat = chatWindow(conversation);
  const [state, sql, count] = [make("div", { id: "state" }), make("pre", { id: "sql" }), make("h2")];
  const found = make("div", { id: "rows", className: "scrolls", role: "region", ariaLabel: "Matching rows", tabIndex: 0 });

  function draw() {
    const turn = conversation.last;
    const slots = slotsOf(turn, conversation.turns.at(-2));
    fill(state, ...(slots.length ? slots : [hint("No constraints yet.")]));
    sql.textContent = turn?.insight?.sql || (turn && !turn.insight ? "Shown to those with a token." : "No search yet.");
    const rows = [...(turn?.rows ?? []), ...(turn?.nearest ?? [])];
    const shown = turn?.nearest?.length ? "; the nearest" : rows.length && rows.length < turn.matches ? `; the first ${rows.length}` : "";
    count.textContent = turn ? `${counted(turn.matches, "matching row")}${shown}` : "Rows";
    const headers = [...new Set(rows.flatMap(Object.keys))];
    fill(found, rows.length ? table(headers, rows.map((it) => headers.map((header) => cellText(it[header])))) : hint("None yet."));
  }

  conversation.addEventListener("change", draw);
  draw();
  const heading = row(make("h2", {}, "State"), button(WORDS.restart, chat.restart, { className: "small quiet" }));
  section.append(make("div", { className: "card talk" }, chat.element), make("div", { className: "card understanding" }, heading, state, make("h2", {}, "SQL"), sql, count, found));
  return chat.open;
}
