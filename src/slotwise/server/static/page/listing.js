// A list from the server, a page at a time, under a form of filters.

import { button, fill, make } from "../shared/dom.js";
import { call } from "./api.js";
import { guarded, hint } from "./view.js";

const PAGE = 20;
const TYPING_MILLISECONDS = 250;

// `query` gives the filters' parameters. `draw` gets the server's answer, which has a `total`.
export function listing({ path, filters, query, draw, empty }) {
  const items = make("div");
  const range = make("span", { className: "hint", role: "status" });
  const turner = (text, step) => button(text, guarded(() => turn(step)), { className: "small quiet" });
  const [previous, next] = [turner("Previous", -PAGE), turner("Next", PAGE)];
  const pager = make("div", { className: "pager" }, range, previous, next);
  const element = make("div", { className: "card listing" }, items, pager);
  let [shown, latest, timer] = [0, 0, null];

  // Only the last request is drawn, in whatever order the answers come.
  async function load(offset = shown) {
    const own = ++latest;
    const given = Object.entries({ ...query(), limit: PAGE, offset }).filter(([, value]) => value != null && value !== "");
    element.ariaBusy = true;
    const page = await call("GET", `${path}?${new URLSearchParams(given)}`).finally(() => own === latest && (element.ariaBusy = null));
    if (own !== latest) return;
    if (offset && offset >= page.total) return load(offset - PAGE);
    fill(items, page.total ? draw(page) : hint(empty));
    if (offset !== shown) items.scrollTop = 0;
    shown = offset;
    range.textContent = page.total ? `${offset + 1}–${Math.min(offset + PAGE, page.total)} of ${page.total.toLocaleString()}` : "None found";
    [previous.disabled, next.disabled] = [!offset, offset + PAGE >= page.total];
  }

  async function turn(step) {
    await load(shown + step);
    if (previous.disabled || next.disabled) (next.disabled ? previous : next).focus();
  }

  filters.onsubmit = guarded(() => load(0));
  filters.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(filters.onsubmit, TYPING_MILLISECONDS);
  };
  previous.disabled = next.disabled = true;
  return { element, load };
}
