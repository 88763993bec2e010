// The rows that a reply names, as cards.

import { button, forScreenReaders, make } from "../shared/dom.js";
import { WORDS } from "./words.js";

const isWeb = (address) => /^https?:\/\//i.test(address);

function cardOf({ title, price, details, picture, link, payload }, say) {
  const image = isWeb(picture) && make("img", { alt: "", loading: "lazy", referrerPolicy: "no-referrer", src: picture });
  if (image) image.onerror = () => image.remove();
  const name = isWeb(link) ? make("a", { href: link, target: "_blank", rel: "noopener noreferrer" }, title, forScreenReaders(WORDS.newTab)) : title;
  const facts = details.map(([label, value]) => make("div", {}, make("dt", {}, label), make("dd", {}, value)));
  const choose = () => button(WORDS.choose, () => say(payload), { className: "small quiet choose", ariaLabel: `${WORDS.choose} ${title}` });
  return make(
    "li",
    { className: "result" },
    image,
    make("div", { className: "about" }, make("b", {}, name), facts.length > 0 && make("dl", {}, ...facts)),
    make("div", { className: "offer" }, price ? make("b", {}, price) : null, say && payload ? choose() : null),
  );
}

// Without `say`, they can only be read.
export function cardsOf(display, say) {
  if (!display?.cards.length) return null;
  const { cards, more } = display;
  return make(
    "div",
    { className: "results" },
    make("ul", { ariaLabel: WORDS.results }, ...cards.map((card) => cardOf(card, say))),
    say && more && button(more.title, () => say(more.payload), { className: "small quiet more" }),
  );
}
