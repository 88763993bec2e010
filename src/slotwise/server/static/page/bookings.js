// The bookings, which the owner can search, sort and cancel.

import { button, forScreenReaders, make } from "../shared/dom.js";
import { call, download } from "./api.js";
import { listing } from "./listing.js";
import { agreed, cellText, field, guarded, moment, options, table, tell } from "./view.js";

const LONGEST_SHOWN = 80;
const SORTS = { reference: "Reference", day: "Day", row_name: "For", guest: "Guest", made_at: "Made", status: "Status" };

const shortened = (text) => (text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text);
const dayText = (day) => day && new Date(`${day}T00:00`).toLocaleDateString(undefined, { weekday: "short", day: "numeric", month: "short", year: "numeric" });

export const described = ({ row_name, details }) =>
  `${row_name} (${Object.entries(details).map(([name, value]) => `${name}: ${shortened(cellText(value))}`).join("; ")})`;

// Those that no column of its own shows. A long one opens when it is pressed.
function detailsOf({ booking, guest, day, time }) {
  const rest = Object.entries({ ...booking.details, total: booking.total }).filter(([, value]) => value != null && ![guest, day, time].includes(value));
  const whole = (text) => (text.length > LONGEST_SHOWN ? make("details", {}, make("summary", {}, shortened(text)), `…${text.slice(LONGEST_SHOWN)}`) : text);
  return make("dl", {}, ...rest.map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, whole(cellText(value))))));
}

export function bookingsView(section) {
  const words = make("input", { type: "search", maxLength: 200, placeholder: "A name, a reference, any detail" });
  const day = make("input", { type: "date", max: "2999-01-01" });
  const status = make("select", {}, ...options([["", "Any"], ["confirmed", "Confirmed"], ["cancelled", "Cancelled"]]));
  const exporter = button("Export as CSV", guarded(() => download("admin/bookings.csv")), { className: "apart" });
  const filters = make("form", { className: "row filters", role: "search" }, field("Search", words), field("Day", day), field("Status", status), exporter);
  let sort = "-made_at";

  function header(name) {
    const resort = async () => {
      sort = sort === name ? `-${name}` : name;
      await list.load(0);
      section.querySelector("[aria-sort] button")?.focus();
    };
    return make("th", { ariaSort: { [name]: "ascending", [`-${name}`]: "descending" }[sort] ?? null }, button(SORTS[name], guarded(resort)));
  }

  async function cancel({ booking, guest }) {
    const title = `Cancel ${guest ? `${guest}'s booking` : "booking"} ${booking.reference}?`;
    if (!(await agreed(title, "Cancel the booking", make("p", { className: "note" }, described(booking))))) return;
    await call("POST", `admin/bookings/${booking.reference}/cancel`);
    await list.load();
    words.focus();
    tell(`${booking.reference} is cancelled.`);
  }

  function cells(found) {
    const { booking, conversation } = found;
    const reference = make("code", {}, booking.reference);
    return [
      conversation ? make("a", { href: `#conversations/${conversation}` }, reference, forScreenReaders(": its conversation")) : reference,
      [dayText(found.day), found.time].filter(Boolean).join(", "),
      booking.row_name,
      found.guest,
      moment(found.made_at),
      make("span", { className: `tag ${booking.status}` }, booking.status),
      detailsOf(found),
      booking.status === "confirmed" && button("Cancel", guarded(() => cancel(found)), { className: "small", ariaLabel: `Cancel ${booking.reference}` }),
    ];
  }

  const list = listing({
    path: "admin/bookings/search",
    filters,
    query: () => ({ words: words.value, day: day.checkValidity() ? day.value : "", status: status.value, sort }),
    draw: ({ bookings }) => table([...Object.keys(SORTS).map(header), "Details", forScreenReaders("Actions")], bookings.map(cells)),
    empty: "There are no such bookings.",
  });
  section.append(filters, list.element);
  return () => list.load();
}
