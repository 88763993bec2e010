// The widget: a button in the corner of a site, which opens a chat window.

import { Conversation } from "../chat/conversation.js";
import { chatWindow } from "../chat/window.js";
import { WORDS } from "../chat/words.js";
import { button, make } from "../shared/dom.js";
import { SERVER, call } from "../shared/http.js";
import { coloursOf } from "./colour.js";

const STYLES = ["static/shared/theme.css", "static/chat/chat.css", "static/widget/widget.css"];
const TYPING = ["keydown", "keypress", "keyup", "beforeinput", "input", "paste", "compositionstart", "compositionupdate", "compositionend"];

// Unlike a style or link element, a constructed sheet passes a site's content security policy.
const sheetOf = async (path) => new CSSStyleSheet().replace(await call("GET", path, { as: "text" }));

// Where the panel fills the screen, the site behind it cannot be seen, so Tab stays inside.
function keepFocusIn(panel, event) {
  const stops = [...panel.querySelectorAll("button, input")].filter((it) => it.offsetParent);
  const [from, to] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
  if (panel.getRootNode().activeElement !== from) return;
  event.preventDefault();
  to.focus();
}

export async function mount({ title = WORDS.title, placeholder, colour, theme }) {
  const chat = chatWindow(new Conversation(call, `slotwise ${SERVER}`), placeholder);
  const opener = button(title, () => setOpen(true), { className: "main opener", ariaHasPopup: "dialog" });
  const header = make(
    "div",
    { className: "header" },
    make("h2", {}, title),
    button(WORDS.restart, chat.restart, { className: "small" }),
    button("\u2715", () => setOpen(false), { ariaLabel: WORDS.close }),
  );
  const panel = make("div", { className: "panel", role: "dialog", ariaLabel: title, hidden: true }, header, chat.element);
  const frame = make("div", { className: "frame" }, opener, panel);
  const host = make("div", { id: "slotwise-widget" });

  function setOpen(isOpen) {
    [panel.hidden, opener.hidden] = [!isOpen, isOpen];
    if (isOpen) chat.open();
    else opener.focus();
  }

  // The site's shortcuts must not fire while the visitor types, so these events end before they enter the document.
  function keepFromSite(event) {
    if (event.target !== host || panel.hidden) return;
    event.stopImmediatePropagation();
    if (event.type !== "keydown" || event.isComposing) return;
    if (event.key === "Escape") setOpen(false);
    if (event.key === "Tab" && panel.offsetWidth >= document.documentElement.clientWidth) keepFocusIn(panel, event);
  }

  for (const type of TYPING) addEventListener(type, keepFromSite, { capture: true });
  for (const [name, value] of Object.entries(coloursOf(colour) ?? {})) frame.style.setProperty(name, value);
  if (theme) host.dataset.theme = theme;
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = await Promise.all(STYLES.map(sheetOf));
  root.append(frame);
  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
}
