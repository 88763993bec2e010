// Which view is shown, by the address's fragment.

import { useToken } from "./api.js";
import { openBookings } from "./bookings.js";
import { openChat } from "./chat.js";
import { openReview } from "./review.js";
import { find, guarded } from "./view.js";

const VIEWS = new Map([["chat", openChat], ["review", openReview], ["bookings", openBookings]]);

const open = guarded(() => {
  if (location.hash.startsWith("#token=")) {
    useToken(decodeURIComponent(location.hash.slice("#token=".length)));
    history.replaceState(null, "", "#chat");
  }
  const name = VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "chat";
  for (const view of VIEWS.keys()) {
    find(`${view}-view`).hidden = view !== name;
    document.querySelector(`nav a[href="#${view}"]`).ariaCurrent = view === name ? "page" : null;
  }
  return VIEWS.get(name)();
});

find("sign-in").onsubmit = (event) => {
  useToken(find("token").value);
  find("token").value = "";
  open(event);
};
addEventListener("hashchange", open);
open();
