// The chat, and beside it what was understood.

import { call } from "./api.js";
import { cellText, find, guarded, hint, make, sureness, table } from "./view.js";
import { RELATIONS, constraintsOf } from "./constraints.js";

let conversation = JSON.parse(sessionStorage.getItem("conversation"));
let unanswered = null; // Sent again, a message keeps its key, and so takes effect once.
let shownConstraints = new Map();
let queue = Promise.resolve();

function addLine(speaker, text) {
  const line = make("li", { className: speaker }, text);
  find("lines").append(line);
  find("lines").scrollTop = find("lines").scrollHeight;
  return line;
}

function source({ text, start, end }) {
  const letters = [...text]; // The server counts code points.
  const part = (...range) => letters.slice(...range).join("");
  return hint(part(0, start), make("mark", {}, part(start, end)), part(end));
}

function showState(state, evidence) {
  const before = shownConstraints;
  shownConstraints = new Map();
  const slots = [...Map.groupBy(constraintsOf(state), (constraint) => constraint.key)].map(([key, constraints]) => {
    const parts = [...Map.groupBy(constraints, (constraint) => constraint.relation)];
    const words = parts.map(([relation, own]) => `${RELATIONS[relation]} ${own.map((it) => cellText(it.value)).join(", ")}`);
    shownConstraints.set(key, words.join(" and "));
    const className = before.get(key) === shownConstraints.get(key) ? "slot" : "slot changed";
    const constraint = make("span", {}, make("b", {}, key), ` ${shownConstraints.get(key)}`);
    return make("div", { className }, constraint, sureness(evidence[key]?.confidence), evidence[key]?.text ? source(evidence[key]) : null);
  });
  find("state").replaceChildren(...(slots.length ? slots : [hint("No constraints yet.")]));
}

function show(turn) {
  showState(turn?.state ?? {}, turn?.insight?.evidence ?? {});
  find("sql").textContent = turn?.insight?.sql || (turn && !turn.insight ? "Shown to those with a token." : "No search yet.");
  const rows = turn ? [...turn.rows, ...turn.nearest] : [];
  const shown = turn?.nearest.length ? "; the nearest" : rows.length < turn?.matches ? `; the first ${rows.length}` : "";
  find("count").textContent = turn ? `${turn.matches} matching ${turn.matches === 1 ? "row" : "rows"}${shown}` : "Rows";
  const headers = [...new Set(rows.flatMap(Object.keys))];
  find("rows").replaceChildren(rows.length ? table(headers, rows.map((row) => headers.map((it) => cellText(row[it])))) : "");
}

async function start() {
  conversation = await call("POST", "conversations");
  sessionStorage.setItem("conversation", JSON.stringify(conversation));
  find("lines").replaceChildren();
  addLine("assistant", conversation.greeting);
  show(null);
}

async function resume() {
  const turns = [];
  for (let page; (page = await call("GET", `conversations/${conversation.id}?after=${turns.length}`)).turns.length; ) {
    turns.push(...page.turns);
  }
  addLine("assistant", conversation.greeting);
  for (const turn of turns) {
    addLine("user", turn.text);
    addLine("assistant", turn.reply);
  }
  show(turns.at(-1));
}

async function send(text) {
  if (!conversation) await start();
  if (unanswered?.text !== text) unanswered = { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const line = addLine("user", text);
  try {
    const turn = await call("POST", `conversations/${conversation.id}/messages`, { text }, { "Idempotency-Key": unanswered.key });
    unanswered = null;
    addLine("assistant", turn.reply);
    show(turn);
  } catch (error) {
    line.remove();
    find("message").value ||= text;
    if (error.status === 404) conversation = null;
    throw error;
  }
}

// One thing at a time, so that messages arrive in the order in which they were typed.
const inTurn = (action) => (queue = queue.catch(() => {}).then(action));

export function openChat() {
  find("message").focus();
  return inTurn(async () => {
    if (find("lines").children.length) return;
    await (conversation ? resume().catch((error) => (error.status === 404 ? start() : Promise.reject(error))) : start());
  });
}

find("say").onsubmit = guarded(() => {
  const text = find("message").value.trim();
  find("message").value = "";
  return text && inTurn(() => send(text));
});
find("restart").onclick = guarded(() => {
  find("message").focus();
  return inTurn(start);
});
