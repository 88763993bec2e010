// A state as a list of constraints, each one {key, relation, value}, and back.

import { cellText } from "./view.js";

export const RELATIONS = {
  is: "is",
  any_of: "is one of",
  all_of: "has all of",
  none_of: "is not",
  lt: "is under",
  lte: "is at most",
  gt: "is over",
  gte: "is at least",
  ranges: "is in one of the ranges",
  contains: "has the words",
  contains_any: "has one of the words",
  lacks: "lacks the words",
  dontcare: "does not matter",
};
export const WORD_RELATIONS = ["contains", "contains_any", "lacks"];
const SIGNS = { gte: ">=", gt: ">", lte: "<=", lt: "<" };

// One of several ranges is edited as text: ">= 10, < 20".
const rangeText = (bounds) => Object.entries(bounds).map(([name, bound]) => `${SIGNS[name]} ${bound}`).join(", ");

function rangeOf(key, text) {
  const bounds = text.split(",").map((part) => {
    const [name, sign] = Object.entries(SIGNS).find(([, sign]) => part.trim().startsWith(sign)) ?? [];
    if (!name) throw new Error(`${key}: "${text}" is no range. Write it like ">= 10, < 20".`);
    const bound = part.trim().slice(sign.length).trim();
    return [name, bound && Number.isFinite(Number(bound)) ? Number(bound) : bound];
  });
  return Object.fromEntries(bounds);
}

export function constraintsOf(state) {
  const values = Object.entries(state).flatMap(([domain, slots]) =>
    Object.entries(slots).map(([slot, value]) => [`${domain}.${slot}`, value]),
  );
  return values.flatMap(([key, value]) => {
    if (value === "dontcare") return [{ key, relation: "dontcare", value: "" }];
    if (typeof value !== "object") return [{ key, relation: "is", value }];
    return Object.entries(value).flatMap(([relation, part]) =>
      [part].flat().map((value) => ({ key, relation, value: relation === "ranges" ? rangeText(value) : value })),
    );
  });
}

export function stateOf(constraints) {
  const domains = new Map();
  for (const [key, own] of Map.groupBy(constraints, (constraint) => constraint.key)) {
    const [domain, slot] = key.split(/\.(.*)/s);
    domains.set(domain, [...(domains.get(domain) ?? []), [slot, valueOf(key, own)]]);
  }
  return Object.fromEntries([...domains].map(([domain, slots]) => [domain, Object.fromEntries(slots)]));
}

function valueOf(key, constraints) {
  if (constraints.length === 1 && constraints[0].relation === "is") return constraints[0].value;
  if (constraints.some((constraint) => constraint.relation === "dontcare")) {
    if (constraints.length > 1) throw new Error(`${key} cannot both matter and not matter. Remove one.`);
    return "dontcare";
  }
  const parts = {};
  for (const { relation, value } of constraints) {
    const name = relation === "is" ? "any_of" : relation;
    const isList = !(name in SIGNS);
    if (name in parts && !isList) throw new Error(`${key} has the same kind of limit twice. Remove one.`);
    parts[name] = isList ? [...(parts[name] ?? []), name === "ranges" ? rangeOf(key, value) : value] : value;
  }
  return parts;
}

// For each `table.column`, its value in words: "is over 50 and is under 80".
export function slotsInWords(state) {
  const inWords = (own) =>
    [...Map.groupBy(own, (constraint) => constraint.relation)]
      .map(([relation, alike]) => `${RELATIONS[relation]} ${alike.map((it) => cellText(it.value)).join(", ")}`.trim())
      .join(" and ");
  return new Map([...Map.groupBy(constraintsOf(state), (constraint) => constraint.key)].map(([key, own]) => [key, inWords(own)]));
}
