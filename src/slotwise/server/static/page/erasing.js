// Erasing a person: first what would go, and then the deed.

import { button, make } from "../shared/dom.js";
import { call } from "./api.js";
import { described } from "./bookings.js";
import { agreed, counted, field, guarded, hint, openDialog, row } from "./view.js";

const extent = ({ conversations, bookings }) => `${counted(conversations, "conversation")} and ${counted(bookings.length, "booking")}`;

// `done` is given a sentence about what was erased.
export function erasePerson(done, known = "") {
  const who = make("textarea", { required: true, rows: 3, value: known });
  const problem = make("p", { className: "wrong", role: "alert" });

  async function erase() {
    const body = { who: who.value.split("\n").map((line) => line.trim()).filter(Boolean) };
    const found = await call("POST", "admin/erase", { body: { ...body, dry_run: true } });
    if (!found.conversations && !found.bookings.length) throw new Error("Nothing is stored about that person. Check the spelling.");
    const listed = found.bookings.map((it) => make("p", { className: "note" }, make("code", {}, it.reference), ` ${it.status}: `, described(it)));
    const warning = listed.length > 0 && make("p", {}, "Your webhook is not told, so pass these on to whatever else holds them.");
    if (!(await agreed(`Erase ${extent(found)}?`, "Erase", ...listed, warning))) return;
    const erased = await call("POST", "admin/erase", { body });
    dialog.close();
    await done(`Erased ${extent(erased)}.`);
  }

  const form = make(
    "form",
    { onsubmit: guarded(erase, problem) },
    field("Who", who),
    hint("One person's e-mail addresses, phone numbers, name, booking references or conversation ids, one on each line."),
    problem,
    row(button("Close", () => dialog.close()), make("button", { className: "main" }, "Find what is stored")),
  );
  const dialog = openDialog("Erase a person", form);
}
