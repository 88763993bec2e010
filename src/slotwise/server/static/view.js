// Building the page. Strings become text nodes and never markup, so what users and tables say stays text.

export const find = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child != null));
  return element;
}

export const hint = (...children) => make("p", { className: "hint" }, ...children);

export function table(headers, rows) {
  const line = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const body = make("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return make("table", {}, make("thead", {}, line("th", headers)), body);
}

export const cellText = (cell) => (typeof cell === "boolean" ? (cell ? "yes" : "no") : String(cell ?? ""));

export function sureness(probability) {
  if (probability == null) return null;
  const meter = make("meter", { value: probability, low: 0.5, high: 0.8, optimum: 1, ariaLabel: "Confidence" });
  return make("span", { className: "sure" }, meter, `${Math.round(100 * probability)}%`);
}

// An event handler that shows what went wrong, and asks for a token if that is the remedy.
export const guarded = (action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  find("problem").hidden = find("sign-in").hidden = true;
  try {
    await action(event);
  } catch (error) {
    const needsToken = [401, 403].includes(error.status);
    const text = error.status === 401 ? "This needs a valid token." : error.message;
    Object.assign(find("problem"), { hidden: false, textContent: text });
    find("sign-in").hidden = !needsToken;
    if (needsToken) find("token").focus();
    else find("problem").scrollIntoView({ block: "nearest" });
  }
};
