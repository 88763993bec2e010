// A chat window: the search's chips, the conversation, suggested messages, and a field to type in.

import { button, fill, make } from "../shared/dom.js";
import { logOf } from "./log.js";
import { WORDS } from "./words.js";

// Draw a row of buttons only when they change, so that none loses the focus for nothing.
function redrawn(element, items, buttonOf) {
  if (element.shown === (element.shown = JSON.stringify(items))) return;
  fill(element, ...items.map(buttonOf)).hidden = !items.length;
}

export function chatWindow(conversation, placeholder = WORDS.placeholder) {
  const log = logOf(conversation, press);
  const chips = make("div", { className: "chips", role: "group", ariaLabel: WORDS.search });
  const suggestions = make("div", { className: "suggestions", role: "group", ariaLabel: WORDS.suggestions });
  const notice = make("span", { role: "status" });
  const reload = button(WORDS.retry, () => (focus(), conversation.open()), { className: "small quiet" });
  const input = make("input", { ariaLabel: WORDS.message, maxLength: 1000, autocomplete: "off", enterKeyHint: "send", placeholder });
  const form = make("form", {}, input, make("button", { className: "main" }, WORDS.send));
  const element = make("div", { className: "chat" }, chips, log.element, make("p", { className: "notice" }, notice, reload), suggestions, form);

  // On a touch screen, the field would bring up a keyboard that covers the answer.
  function focus() {
    (matchMedia("(pointer: coarse)").matches ? log.element : input).focus({ preventScroll: true });
  }

  function press(what) {
    focus();
    conversation.send(what);
  }

  function draw() {
    const { start, last, problem, isBusy } = conversation;
    const hasGrown = log.draw();
    const likely = isBusy ? [] : ((last ? last.display?.buttons : start?.buttons) ?? []);
    const removing = conversation.unanswered.filter((it) => it.chip && it.status === "sending").map((it) => it.chip.slot);
    redrawn(chips, last?.display?.chips.filter((it) => !removing.includes(it.slot)) ?? [], (chip) =>
      button(chip.label, () => press({ chip }), { className: "small", ariaLabel: WORDS.remove(chip.label) }),
    );
    // The second half of a double click would land on the next question's button.
    redrawn(suggestions, likely, ({ title, payload }) => button(title, (event) => event.detail < 2 && press({ text: payload }), { className: "small" }));
    const text = problem ? WORDS[problem] : start ? "" : WORDS.loading;
    if (notice.textContent !== text) notice.textContent = text;
    notice.className = problem ? "wrong" : "";
    reload.hidden = !problem;
    if (hasGrown || conversation.unanswered.length) log.scroll();
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    input.value = "";
    if (text) conversation.send({ text });
  };
  conversation.addEventListener("change", draw);

  return {
    element,
    open() {
      draw();
      log.scroll();
      focus();
      return conversation.open();
    },
    restart() {
      focus();
      return conversation.restart();
    },
  };
}
