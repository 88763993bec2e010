// A state as a list of constraints, each one {key, relation, value}, and back.

export const RELATIONS = {
  is: "is",
  any_of: "is one of",
  all_of: "has all of",
  none_of: "is not",
  lt: "is under",
  lte: "is at most",
  gt: "is over",
  gte: "is at least",
  dontcare: "does not matter",
};

export function constraintsOf(state) {
  const values = Object.entries(state).flatMap(([domain, slots]) =>
    Object.entries(slots).map(([slot, value]) => [`${domain}.${slot}`, value]),
  );
  return values.flatMap(([key, value]) => {
    if (value === "dontcare") return [{ key, relation: "dontcare", value: "" }];
    if (typeof value !== "object") return [{ key, relation: "is", value }];
    return Object.entries(value).flatMap(([relation, part]) => [part].flat().map((value) => ({ key, relation, value })));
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
    if (name in parts && !name.endsWith("_of")) throw new Error(`${key} has the same kind of limit twice. Remove one.`);
    parts[name] = name.endsWith("_of") ? [...(parts[name] ?? []), value] : value;
  }
  return parts;
}
