// What visitors asked for and did not get, the commonest first.

import { button, fill, make } from "../shared/dom.js";
import { call } from "./api.js";
import { teach } from "./teaching.js";
import { counted, guarded, hint, options } from "./view.js";

const KINDS = {
  words: ["Unused words", "No row has them. If one means a value, add it as a synonym."],
  questions: ["Unanswered questions", "Neither the table nor the FAQ answers them."],
  searches: ["Empty searches", "They were understood, and still no row matches."],
};

export function missedView(section) {
  const days = make("select", { ariaLabel: "Period" }, ...options([["30", "The last 30 days"], ["7", "The last 7 days"], ["36500", "All that is stored"]]));
  const lists = make("div", { className: "columns" });
  let latest = 0;

  function item(kind, missed) {
    const { text, count, example, conversation, is_understood_now } = missed;
    const action = is_understood_now
      ? make("span", { className: "tag confirmed" }, "understood now")
      : kind !== "searches" && button("Teach", guarded(() => teach(missed, kind === "questions", guarded(load))), { className: "small", ariaLabel: `Teach: ${text}` });
    const about = hint(`${counted(count, "conversation")}, such as `, make("a", { href: `#conversations/${conversation}` }, `“${example}”`));
    return make("li", {}, make("div", {}, make("b", {}, text), about), action);
  }

  async function load() {
    const own = ++latest;
    const found = await call("GET", `admin/missed?days=${days.value}`);
    const listOf = (kind) => (found[kind].length ? make("ol", { className: "missed" }, ...found[kind].map((it) => item(kind, it))) : make("p", { className: "note" }, "None."));
    const cards = Object.entries(KINDS).map(([kind, [title, about]]) =>
      make("section", { className: "card", ariaLabel: title }, make("h2", {}, title), hint(about), listOf(kind)),
    );
    if (own === latest) fill(lists, ...cards);
  }

  days.onchange = guarded(load);
  section.append(make("div", { className: "row filters" }, make("h2", {}, "What visitors asked for and did not get"), days), lists);
  return load;
}
