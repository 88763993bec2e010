// Conversations in a list that can be searched, with one of them open beside it.

import { fill, make } from "../shared/dom.js";
import { call } from "./api.js";
import { listing } from "./listing.js";
import { counted, field, hint, moment, sureness } from "./view.js";

// The moment at which a date field's day starts, in the owner's time zone.
function midnight(input, daysLater) {
  if (!input.value || !input.checkValidity()) return null;
  const day = new Date(`${input.value}T00:00`);
  day.setDate(day.getDate() + daysLater);
  return day.toISOString();
}

function entry(view, { id, opening, turns, active_at, references, confidence }) {
  const facts = [moment(active_at), make("span", {}, counted(turns, "turn")), ...references.map((it) => make("code", {}, it))];
  const link = make("a", { href: `#${view}/${id}` }, make("b", {}, opening), hint(...facts, view === "review" && sureness(confidence)));
  return make("li", {}, link);
}

// `show` gives the elements for an open conversation. `controls` join the filters, and `query` gives their parameters.
export function browsing(section, { view, path, controls, query, show, prompt }) {
  const words = make("input", { type: "search", maxLength: 200, placeholder: "Words, or a booking reference" });
  const [from, to] = [0, 1].map(() => make("input", { type: "date", min: "1970-01-02", max: "2999-01-01" }));
  const filters = make("form", { className: "row filters", role: "search" }, field("Search", words), field("From", from), field("To", to), ...controls);
  const list = listing({
    path,
    filters,
    query: () => ({ words: words.value, since: midnight(from, 0), until: midnight(to, 1), ...query() }),
    draw: ({ conversations }) => marked(make("ul", { className: "entries" }, ...conversations.map((it) => entry(view, it)))),
    empty: "There are no such conversations.",
  });
  const detail = make("div", { className: "card detail", role: "region", ariaLabel: "Open conversation", tabIndex: -1 });
  let openId;

  function marked(within) {
    for (const link of within.querySelectorAll("a")) link.ariaCurrent = link.hash === `#${view}/${openId}` ? "true" : null;
    return within;
  }

  async function loadDetail() {
    const id = openId;
    const whole = id && (await call("GET", `admin/conversations/${encodeURIComponent(id)}`));
    if (id === openId) fill(detail, ...(whole ? [make("a", { href: `#${view}`, className: "back" }, "Back to the list"), ...show(whole)] : [hint(prompt)]));
  }

  const reload = () => Promise.all([list.load(), loadDetail()]);

  async function open(id) {
    openId = id;
    section.classList.toggle("has-open", Boolean(id));
    marked(list.element);
    fill(detail);
    await reload();
    if (id && id === openId) detail.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  section.append(filters, make("div", { className: "split" }, list.element, detail));
  return { open, reload };
}
