// The bookings, which the owner can cancel.

import { call, download } from "./api.js";
import { find, guarded, hint, make, table } from "./view.js";

function canceller({ reference, status, row_name }) {
  if (status !== "confirmed") return "";
  const cancel = async () => {
    if (!confirm(`Cancel ${reference}, for ${row_name}? This cannot be undone.`)) return;
    await call("POST", `admin/bookings/${reference}/cancel`);
    await openBookings();
    find("booked").focus();
  };
  return make("button", { ariaLabel: `Cancel ${reference}`, onclick: guarded(cancel) }, "Cancel");
}

export async function openBookings() {
  const bookings = (await call("GET", "admin/bookings")).reverse();
  const details = [...new Set(bookings.flatMap((it) => Object.keys(it.details)))];
  const cells = (it) => [it.reference, it.status, it.row_name, ...details.map((name) => it.details[name]), canceller(it)];
  const headers = ["reference", "status", "for", ...details, ""];
  find("booked").replaceChildren(bookings.length ? table(headers, bookings.map(cells)) : hint("There are no bookings yet."));
}

find("export-bookings").onclick = guarded(() => download("admin/bookings.csv"));
