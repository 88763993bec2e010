// Which view is shown, by the address's fragment: #view, or #view/conversation.

import { onSignIn, useToken } from "./page/api.js";
import { bookingsView } from "./page/bookings.js";
import { chatView } from "./page/chat.js";
import { conversationsView } from "./page/conversations.js";
import { missedView } from "./page/missed.js";
import { reviewView } from "./page/review.js";
import { find, guarded } from "./page/view.js";

// Each fills its section, and gives the function that opens it.
const VIEWS = { chat: chatView, conversations: conversationsView, bookings: bookingsView, missed: missedView, review: reviewView };
const openers = new Map(Object.entries(VIEWS).map(([name, view]) => [name, view(find(`${name}-view`))]));

const open = guarded(() => {
  find("sign-in").hidden = true;
  if (location.hash.startsWith("#token=")) {
    const token = decodeURIComponent(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#chat");
    useToken(token);
  }
  const [given, id] = location.hash.slice(1).split("/");
  const name = openers.has(given) ? given : "chat";
  for (const view of openers.keys()) {
    const link = document.querySelector(`nav a[href="#${view}"]`);
    find(`${view}-view`).hidden = view !== name;
    link.ariaCurrent = view === name ? "page" : null;
    if (view === name) document.title = `${link.textContent} · slotwise`;
  }
  return openers.get(name)(id);
});

onSignIn(open);
addEventListener("hashchange", open);
open();
