// Correcting what was understood, a conversation at a time. It is read again after each change, so no turn shows or
// saves a value that an earlier correction has replaced.

import { saidIn } from "../chat/lines.js";
import { button, make } from "../shared/dom.js";
import { call, download } from "./api.js";
import { browsing } from "./browsing.js";
import { slotsInWords } from "./constraints.js";
import { stateEditor } from "./editor.js";
import { field, guarded, hint, moment, options, row, sureness, tell } from "./view.js";

function tagsOf(state, before) {
  const held = slotsInWords(before ?? {});
  const tags = [...slotsInWords(state)].map(([key, words]) => make("li", { className: held.get(key) === words ? "tag" : "tag changed" }, `${key} ${words}`));
  return tags.length ? make("ul", { className: "row tags", ariaLabel: "State" }, ...tags) : hint("No constraints.");
}

export function reviewView(section) {
  const reviewed = make("select", {}, ...options([["false", "Not yet reviewed"], ["true", "Reviewed"]]));
  let closeEditor = () => {};

  // Without a state, the turn's correction is withdrawn.
  async function record(id, number, state) {
    const path = `admin/conversations/${id}/turns/${number}/correction?carry=true`;
    await (state ? call("PUT", path, { body: { state } }) : call("DELETE", path));
    await browser.reload();
    section.querySelector(`[data-number="${number}"] .correct`)?.focus();
    tell(state ? "Saved." : "Withdrawn.");
  }

  async function edit(item, { conversation, turn, state }) {
    const editor = stateEditor(await call("GET", "schema"), state);
    const problem = make("p", { className: "wrong", role: "alert" });
    const buttons = row(make("button", { className: "main small" }, "Save"), button("Close", () => closeEditor(), { className: "small" }));
    const onsubmit = guarded(() => record(conversation, turn.number, editor.state()), problem);
    const form = make("form", { ariaLabel: `State after: ${turn.text}`, onsubmit }, editor.element, problem, buttons);
    closeEditor();
    const standing = item.lastChild;
    standing.replaceWith(form);
    closeEditor = () => {
      form.replaceWith(standing);
      standing.querySelector(".correct").focus();
    };
    form.elements[0].focus();
  }

  function turnItem(it, before) {
    const { conversation, turn, correction, state } = it;
    const actions = row(
      tagsOf(state, before?.state),
      correction && make("span", { className: "tag confirmed" }, "reviewed"),
      correction && button("Withdraw", guarded(() => record(conversation, turn.number)), { className: "small quiet" }),
      button("Correct", guarded(() => edit(item, it)), { className: "small correct" }),
    );
    const said = make("p", { className: "said" }, make("b", {}, saidIn(turn, before?.turn)), sureness(turn.insight?.confidence));
    const item = make("li", {}, said, hint(turn.reply), turn.insight?.heard ? actions : null);
    item.dataset.number = turn.number;
    return item;
  }

  function show({ conversation: { id, started_at }, turns }) {
    const last = turns.findLast((it) => it.turn.insight?.heard);
    const approve = last && !last.correction && button("The rest is right", guarded(() => record(id, last.turn.number, last.state)), { className: "small" });
    return [
      row(make("h2", {}, moment(started_at)), make("a", { href: `#conversations/${id}` }, "Read it"), approve),
      hint("Each turn has the state after it. Correct the earliest that is wrong: the correction carries on to the later ones."),
      make("ol", { className: "turns" }, ...turns.map((it, at) => turnItem(it, turns[at - 1]))),
    ];
  }

  const browser = browsing(section, {
    view: "review",
    path: "admin/review/conversations",
    controls: [field("Show", reviewed), button("Export corrections", guarded(() => download("admin/corrections.jsonl")), { className: "apart" })],
    query: () => ({ corrected: reviewed.value }),
    show,
    prompt: "Choose a conversation. Those with the least sure turns come first.",
  });
  return browser.open;
}
