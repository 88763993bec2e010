// The parts that the page's views share.

import { button, make } from "../shared/dom.js";

const NEWS_SECONDS = 6;

export const find = (id) => document.getElementById(id);
export const hint = (...children) => make("p", { className: "hint" }, ...children);
export const row = (...children) => make("div", { className: "row" }, ...children);
export const field = (label, control) => make("label", {}, label, control);
export const options = (pairs) => pairs.map(([value, text]) => make("option", { value }, text ?? value));
export const cellText = (cell) => (typeof cell === "boolean" ? (cell ? "yes" : "no") : String(cell ?? ""));
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

let fading;

export function tell(text) {
  find("news").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (find("news").textContent = ""), 1000 * NEWS_SECONDS);
}

export function moment(iso) {
  const text = new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return make("time", { dateTime: iso }, text);
}

export function table(headers, rows) {
  const line = (tag, cells) => make("tr", {}, ...cells.map((cell) => (cell?.tagName === "TH" ? cell : make(tag, {}, cell))));
  return make("table", {}, make("thead", {}, line("th", headers)), make("tbody", {}, ...rows.map((cells) => line("td", cells))));
}

export function sureness(probability) {
  if (probability == null) return null;
  const meter = make("meter", { value: probability, low: 0.5, high: 0.8, optimum: 1, ariaLabel: "Confidence" });
  return make("span", { className: "sure" }, meter, `${Math.round(100 * probability)}%`);
}

// An event handler that shows what went wrong in `place`, or at the top of the page. It runs once for a double click.
export const guarded = (action, place) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  if (event?.type === "click" && event.detail > 1) return;
  const problem = place ?? find("problem");
  problem.textContent = find("news").textContent = "";
  try {
    await action(event);
  } catch (error) {
    if (error.isTold && !place) return;
    problem.textContent = error.message;
    problem.scrollIntoView({ block: "nearest" });
  }
};

export function openDialog(title, ...children) {
  const dialog = make("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, make("h2", {}, title), ...children);
  document.body.appendChild(dialog).showModal();
  return dialog;
}

// Whether the owner agrees to something that cannot be undone. The focus starts on the way out.
export function agreed(title, verb, ...children) {
  const buttons = row(button("Keep it", () => dialog.close(), { autofocus: true }), button(verb, () => dialog.close("yes"), { className: "danger" }));
  const dialog = openDialog(title, ...children, hint("This cannot be undone."), buttons);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}
