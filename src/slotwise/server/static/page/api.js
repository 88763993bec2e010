// Calls to the server with the token that this tab was given, and the form that asks for one.

import { make } from "../shared/dom.js";
import { call as callServer } from "../shared/http.js";
import { keep, recall } from "../shared/storage.js";
import { find } from "./view.js";

const PATIENCE_SECONDS = 120; // Erasing and exporting take longer than a turn.
const WHY = {
  none: "This needs a token. The server said where to find the admin token when it started.",
  wrong: "That token is wrong. Copy it again, whole.",
  weak: "That is the chat token, and this needs the admin token.",
};

function setToken(token) {
  keep("slotwise token", token);
  find("sign-out").hidden = !token;
}

function askForToken(why) {
  const isAsking = !find("sign-in").hidden;
  if (isAsking && why === "none") return;
  Object.assign(find("why"), { textContent: WHY[why], className: why === "none" ? "hint" : "wrong" });
  find("sign-in").hidden = false;
  find("token").focus();
}

// A token is ASCII with no space, so whatever else came with it when it was copied is dropped.
export function useToken(pasted) {
  const token = pasted.replace(/^[^!-~]+|[^!-~]+$/g, "").replace(/^Bearer\s+/i, "").replace(/^(["'`])(.+)\1$/, "$2");
  const isPossible = /^[!-~]+$/.test(token);
  setToken(isPossible ? token : null);
  if (!isPossible) askForToken("wrong");
  return isPossible;
}

export async function call(method, path, { headers, ...options } = {}) {
  const token = recall("slotwise token");
  const patience = path.startsWith("admin/") ? { seconds: PATIENCE_SECONDS } : {};
  try {
    return await callServer(method, path, { ...patience, ...options, headers: { ...(token && { Authorization: `Bearer ${token}` }), ...headers } });
  } catch (error) {
    error.isTold = error.status === 401 || (error.status === 403 && path.startsWith("admin/"));
    if (error.isTold && token === recall("slotwise token")) {
      if (error.status === 401) setToken(null);
      askForToken(error.status === 403 ? "weak" : token ? "wrong" : "none");
    }
    throw error;
  }
}

export async function download(path) {
  const link = make("a", { href: URL.createObjectURL(await call("GET", path, { as: "blob" })), download: path.split("/").pop() });
  link.click();
  URL.revokeObjectURL(link.href);
}

export function onSignIn(action) {
  find("sign-in").onsubmit = (event) => {
    event.preventDefault();
    if (useToken(find("token").value)) action();
    find("token").value = "";
  };
}

setToken(recall("slotwise token"));
find("sign-out").onclick = () => {
  setToken(null);
  location.reload(); // Nothing that the token showed stays on the page.
};
