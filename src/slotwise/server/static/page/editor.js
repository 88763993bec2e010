// The fields in which a state is written, one constraint to a line.

import { button, fill, make } from "../shared/dom.js";
import { RELATIONS, WORD_RELATIONS, constraintsOf, stateOf } from "./constraints.js";
import { cellText, options } from "./view.js";

const SUGGESTIONS = 200;
const INPUT_TYPES = { number: "number", time: "time", date: "date" };
// Words may be sought in a column that is only shown, in several ("table.a|b") or in any ("table.*").
const WORDS_ONLY = { type: "string", informable: false, values: [] };
let lists = 0;

// A text field that suggests a column's values. Put both it and its `suggestions` on the page.
export function valueField(properties) {
  const input = make("input", { required: true, ...properties });
  const suggestions = make("datalist", { id: `values-${lists++}` });
  input.setAttribute("list", suggestions.id);
  return { input, suggestions, suggest: (values) => fill(suggestions, ...options(values.slice(0, SUGGESTIONS).map((it) => [cellText(it)]))) };
}

export const searchedSlots = ({ domains }) =>
  new Map(domains.flatMap(({ name, slots }) => slots.filter((slot) => slot.informable).map((slot) => [`${name}.${slot.name}`, slot])));

function relationsFor(slot) {
  if (slot.type === "boolean") return ["is", "dontcare"];
  if (!slot.informable) return WORD_RELATIONS;
  const own = slot.type === "string" ? WORD_RELATIONS : ["lt", "lte", "gt", "gte", "ranges"];
  return ["is", "any_of", ...(slot.multiple ? ["all_of"] : []), "none_of", ...own, "dontcare"];
}

function constraintLine(slots, constraint, onRemoved) {
  const keys = new Set([...slots.keys(), ...(constraint ? [constraint.key] : [])]);
  const column = make("select", { ariaLabel: "Column" }, ...options([...keys].map((key) => [key])));
  const relation = make("select", { ariaLabel: "Relation" });
  const { input, suggestions, suggest } = valueField({ ariaLabel: "Value", step: "any" });
  const truth = make("select", { ariaLabel: "Yes or no" }, ...options([["yes"], ["no"]]));
  const remove = button("Remove", () => (line.remove(), onRemoved()), { className: "small quiet" });
  const line = make("li", { className: "row constraint" }, column, relation, input, suggestions, truth, remove);
  const slot = () => slots.get(column.value) ?? WORDS_ONLY;

  relation.onchange = () => {
    const [needsValue, isTruth] = [relation.value !== "dontcare", slot().type === "boolean"];
    input.hidden = input.disabled = !needsValue || isTruth;
    truth.hidden = !needsValue || !isTruth;
    input.type = (relation.value !== "ranges" && INPUT_TYPES[slot().type]) || "text";
  };
  column.onchange = () => {
    const relations = new Set([...relationsFor(slot()), ...(constraint?.key === column.value ? [constraint.relation] : [])]);
    fill(relation, ...options([...relations].map((name) => [name, RELATIONS[name]])));
    suggest(slot().values);
    input.value = "";
    relation.onchange();
  };
  if (constraint) column.value = constraint.key;
  column.onchange();
  if (constraint) {
    relation.value = constraint.relation;
    relation.onchange();
    (typeof constraint.value === "boolean" ? truth : input).value = cellText(constraint.value);
  }
  line.constraint = () => {
    const typed = { number: Number(input.value), boolean: truth.value === "yes" }[slot().type] ?? input.value;
    return { key: column.value, relation: relation.value, value: relation.value === "ranges" ? input.value : typed };
  };
  return line;
}

export function stateEditor(schema, state) {
  const slots = searchedSlots(schema);
  for (const { name } of schema.domains) slots.set(`${name}.*`, WORDS_ONLY);
  const lineOf = (constraint) => constraintLine(slots, constraint, () => add.focus());
  const editable = constraintsOf(state).filter((it) => slots.has(it.key) || WORD_RELATIONS.includes(it.relation));
  const lines = make("ul", {}, ...editable.map(lineOf));
  const add = button("Add a constraint", () => lines.appendChild(lineOf()).firstChild.focus(), { className: "small quiet" });
  return { element: make("div", {}, lines, add), state: () => stateOf([...lines.children].map((line) => line.constraint())) };
}
