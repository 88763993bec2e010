// Finding a conversation, reading it whole, and deleting it.

import { assistantLine, saidIn, userLine } from "../chat/lines.js";
import { button, make } from "../shared/dom.js";
import { call, download } from "./api.js";
import { described } from "./bookings.js";
import { browsing } from "./browsing.js";
import { erasePerson } from "./erasing.js";
import { agreed, counted, guarded, hint, moment, row, tell } from "./view.js";

export function conversationsView(section) {
  async function closeWith(news) {
    history.replaceState(null, "", "#conversations");
    await browser.open();
    section.querySelector("input").focus();
    tell(news);
  }

  function show({ conversation, turns, bookings }) {
    const { id, sender, started_at } = conversation;
    const remove = async () => {
      if (!(await agreed("Delete this conversation?", "Delete", make("p", {}, "Its corrections go too. Its bookings stay.")))) return;
      await call("DELETE", `conversations/${id}`);
      await closeWith("The conversation is deleted.");
    };
    const lines = turns.flatMap(({ turn }, at) => [userLine(saidIn(turn, turns[at - 1]?.turn)), assistantLine(turn.reply)]);
    return [
      row(
        make("h2", {}, moment(started_at)),
        make("a", { href: `#review/${id}` }, "Review it"),
        button("Delete", guarded(remove), { className: "small" }),
        button("Erase this person", () => erasePerson(closeWith, id), { className: "small" }),
      ),
      hint(counted(turns.length, "turn"), sender && `, from ${sender}`),
      ...bookings.map((it) => make("p", { className: "note" }, make("code", {}, it.reference), ` ${it.status}: `, described(it))),
      make("ol", { className: "transcript" }, ...lines),
    ];
  }

  const browser = browsing(section, {
    view: "conversations",
    path: "admin/conversations",
    controls: [button("Erase a person", () => erasePerson(closeWith), { className: "apart" }), button("Export", guarded(() => download("admin/conversations.jsonl")))],
    query: () => ({ empty: false }),
    show,
    prompt: "Choose a conversation to read it.",
  });
  return browser.open;
}
