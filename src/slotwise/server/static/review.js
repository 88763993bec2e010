// Past turns, each with a form in which to correct its state.

import { call, download } from "./api.js";
import { cellText, find, guarded, hint, make, sureness } from "./view.js";
import { RELATIONS, WORD_RELATIONS, stateOf, constraintsOf } from "./constraints.js";

const PAGE = 20;
const SUGGESTIONS = 200;
const INPUT_TYPES = { number: "number", time: "time", date: "date" };
let slots = new Map();
let lists = 0;
let offset = 0; // Of the turns shown, those that the server would still list.

const options = (pairs) => pairs.map(([value, text]) => make("option", { value }, text ?? value));

function relationsFor(slot) {
  if (slot.type === "boolean") return ["is", "dontcare"];
  if (!slot.informable) return WORD_RELATIONS;
  const own = slot.type === "string" ? WORD_RELATIONS : ["lt", "lte", "gt", "gte", "ranges"];
  return ["is", "any_of", ...(slot.multiple ? ["all_of"] : []), "none_of", ...own, "dontcare"];
}

// Words may be sought in a column that is only shown, in several ("table.a|b") or in any ("table.*").
const WORDS_ONLY = { type: "string", informable: false, values: [] };
const isEditable = (constraint) => slots.has(constraint.key) || WORD_RELATIONS.includes(constraint.relation);

function constraintEditor(constraint) {
  const keys = new Set([...slots.keys(), ...(constraint ? [constraint.key] : [])]);
  const column = make("select", { ariaLabel: "Column" }, ...options([...keys].map((key) => [key])));
  const relation = make("select", { ariaLabel: "Relation" });
  const value = make("input", { ariaLabel: "Value", required: true, step: "any" });
  const known = make("datalist", { id: `values-${lists++}` });
  const remove = make("button", { type: "button" }, "Remove");
  const row = make("li", { className: "constraint" }, column, relation, value, known, remove);
  const slot = () => slots.get(column.value) ?? WORDS_ONLY;
  value.setAttribute("list", known.id);
  relation.onchange = () => {
    value.hidden = value.disabled = relation.value === "dontcare";
    value.type = (relation.value !== "ranges" && INPUT_TYPES[slot().type]) || "text";
  };
  column.onchange = () => {
    relation.replaceChildren(...options(relationsFor(slot()).map((name) => [name, RELATIONS[name]])));
    known.replaceChildren(...options(slot().values.slice(0, SUGGESTIONS).map((it) => [cellText(it)])));
    value.value = "";
    relation.onchange();
  };
  remove.onclick = () => {
    row.closest("form").elements.add.focus();
    row.remove();
  };
  if (constraint) column.value = constraint.key;
  column.onchange();
  if (constraint) {
    relation.value = constraint.relation;
    relation.onchange();
    value.value = cellText(constraint.value);
  }
  row.constraint = () => {
    const truth = new Map([["yes", true], ["no", false]]).get(value.value.trim().toLowerCase());
    const typed = { number: Number(value.value), boolean: truth }[slot().type] ?? value.value;
    return { key: column.value, relation: relation.value, value: relation.value === "ranges" ? value.value : typed };
  };
  return row;
}

function turnForm({ conversation, turn, correction, state }) {
  const path = `admin/conversations/${conversation}/turns/${turn.number}/correction`;
  const constraints = make("ul", {}, ...constraintsOf(state).filter(isEditable).map(constraintEditor));
  const add = make("button", { type: "button", name: "add" }, "Add a constraint");
  const withdraw = make("button", { type: "button", hidden: !correction }, "Withdraw");
  const status = make("span", { role: "status", className: "hint" });
  const form = make(
    "form",
    { className: "card", ariaLabel: turn.text },
    turn.insight.heard.system ? hint(`Before: ${turn.insight.heard.system}`) : null,
    make("p", { className: "said" }, make("span", {}, turn.text), sureness(turn.insight.confidence)),
    hint(`Reply: ${turn.reply}`),
    constraints,
    make("div", { className: "buttons" }, add, make("button", { className: "main" }, "Save"), withdraw, status),
  );
  const recording = (isCorrected, action) => async (event) => {
    event.preventDefault();
    try {
      await action();
      if (withdraw.hidden === isCorrected) offset += isCorrected === find("show-corrected").checked ? 1 : -1;
      withdraw.hidden = !isCorrected;
      Object.assign(status, { className: "hint", textContent: isCorrected ? "Saved." : "Withdrawn." });
    } catch (error) {
      Object.assign(status, { className: "wrong", textContent: error.message });
    }
  };
  add.onclick = () => constraints.appendChild(constraintEditor()).firstChild.focus();
  form.oninput = () => (status.textContent = "");
  form.onsubmit = recording(true, () => call("PUT", path, { state: stateOf([...constraints.children].map((row) => row.constraint())) }));
  withdraw.onclick = recording(false, () => call("DELETE", path).then(() => add.focus()));
  return make("li", {}, form);
}

const nextPage = () => call("GET", `admin/review?corrected=${find("show-corrected").checked}&limit=${PAGE}&offset=${offset}`);

function append(page) {
  offset += page.length;
  find("turns").append(...page.map(turnForm));
  find("more").hidden = page.length < PAGE;
}

export async function openReview() {
  offset = 0;
  const page = await nextPage();
  const { domains } = await call("GET", "schema");
  const searched = (domain) => domain.slots.filter((slot) => slot.informable);
  slots = new Map(domains.flatMap((domain) => searched(domain).map((slot) => [`${domain.name}.${slot.name}`, slot])));
  for (const domain of domains) slots.set(`${domain.name}.*`, WORDS_ONLY);
  find("turns").replaceChildren(page.length ? "" : make("li", {}, hint("There are no such turns yet.")));
  append(page);
}

find("show-corrected").onchange = guarded(openReview);
find("more").onclick = guarded(async () => append(await nextPage()));
find("export-corrections").onclick = guarded(() => download("admin/corrections.jsonl"));
