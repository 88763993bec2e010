// What a tab keeps across reloads. Where the browser blocks or fills its storage, things last as long as the page.

const here = new Map();

export function recall(key) {
  try {
    return here.has(key) ? here.get(key) : JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

export function keep(key, value) {
  here.set(key, value);
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // It is still in `here`.
  }
}
