// Building elements. Strings become text nodes and never markup, so what users and tables say stays text.

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  return fill(element, ...children);
}

// Children that are null or false are left out.
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child != null && child !== false));
  return element;
}

export const button = (text, onclick, properties = {}) => make("button", { type: "button", onclick, ...properties }, text);

export const forScreenReaders = (text) => make("span", { className: "unseen" }, text);
