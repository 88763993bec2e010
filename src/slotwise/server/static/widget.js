// A chat window for any site: <script src="https://chat.example.com/widget.js" defer></script>
// data-title, data-placeholder and data-colour change its heading, its prompt and its colour.
(() => {
  const { src, dataset } = document.currentScript;
  const server = new URL(".", src);
  const title = dataset.title ?? "Chat";
  const STYLE = `
    :host { all: initial; position: fixed; right: 16px; bottom: 16px; z-index: 2147483000; font: 16px/1.4 system-ui, sans-serif; color: #1c2430; }
    * { box-sizing: border-box; font: inherit; }
    [hidden] { display: none !important; }
    :focus-visible { outline: 3px solid #1c2430; outline-offset: 1px; }
    button { min-height: 44px; padding: 0 16px; border: 0; border-radius: 22px; color: #fff; background: var(--colour); cursor: pointer; }
    section { display: flex; flex-direction: column; width: min(380px, 100vw - 32px); height: min(560px, 100dvh - 32px); overflow: hidden;
      border-radius: 12px; background: #fff; box-shadow: 0 6px 30px #0004; }
    header { display: flex; align-items: center; justify-content: space-between; padding-left: 16px; color: #fff; background: var(--colour); }
    header :focus-visible { outline-color: #fff; outline-offset: -5px; }
    ol { display: flex; flex: 1; flex-direction: column; gap: 8px; margin: 0; padding: 12px; overflow-y: auto; list-style: none; }
    li { align-self: start; max-width: 88%; padding: 8px 12px; border-radius: 14px; background: #eef1f5; overflow-wrap: anywhere; }
    li.user { align-self: end; color: #fff; background: var(--colour); }
    p { margin: 0; padding: 0 12px; color: #a4231b; }
    form { display: flex; gap: 8px; padding: 12px; }
    input { flex: 1; min-width: 0; padding: 0 12px; border: 1px solid #8a94a3; border-radius: 22px; }`;

  // Strings become text nodes and never markup.
  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  const lines = make("ol", { role: "log", ariaLabel: "Conversation", tabIndex: 0 });
  const problem = make("p", { role: "alert" });
  const placeholder = dataset.placeholder ?? "What are you looking for?";
  const input = make("input", { ariaLabel: "Your message", maxLength: 1000, autocomplete: "off", placeholder });
  const form = make("form", {}, input, make("button", {}, "Send"));
  const closer = make("button", { ariaLabel: "Close the chat" }, "\u2715");
  const panel = make("section", { role: "dialog", ariaLabel: title, hidden: true }, make("header", {}, title, closer), lines, problem, form);
  const opener = make("button", {}, title);

  const storageKey = `slotwise ${server}`;
  let conversation = null;
  let unanswered = null; // Sent again, a message keeps its key, and so takes effect once.
  let queue = Promise.resolve();

  async function call(method, path, body, headers) {
    const request = { method, headers: { "Content-Type": "application/json", ...headers }, body: JSON.stringify(body) };
    const response = await fetch(new URL(path, server), request).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (response?.ok && answer) return answer;
    const isForVisitors = [404, 422, 429].includes(response?.status) && answer;
    if (!isForVisitors) console.error("slotwise:", answer?.detail ?? `${server} is down, or lacks --allow-origin ${location.origin}`);
    const text = isForVisitors ? answer.detail : "The assistant cannot be reached just now. Please try again.";
    throw Object.assign(new Error(text), { status: response?.status });
  }

  function addLine(speaker, text) {
    const line = lines.appendChild(make("li", { className: speaker }, text));
    lines.scrollTop = lines.scrollHeight;
    return line;
  }

  async function turnsOf(id, after = 0) {
    const { turns } = await call("GET", `conversations/${id}?after=${after}`);
    return turns.length ? [...turns, ...(await turnsOf(id, turns.at(-1).number))] : [];
  }

  // The conversation follows the visitor from page to page, for as long as the tab is open.
  async function join() {
    if (conversation) return;
    const kept = JSON.parse(sessionStorage.getItem(storageKey));
    const unlessGone = (error) => (error.status === 404 ? null : Promise.reject(error));
    const earlier = kept && (await turnsOf(kept.id).catch(unlessGone));
    conversation = earlier ? kept : await call("POST", "conversations");
    sessionStorage.setItem(storageKey, JSON.stringify(conversation));
    lines.replaceChildren();
    addLine("assistant", conversation.greeting);
    for (const turn of earlier ?? []) {
      addLine("user", turn.text);
      addLine("assistant", turn.reply);
    }
  }

  async function send(text) {
    let line;
    try {
      await join();
      if (unanswered?.text !== text) unanswered = { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
      line = addLine("user", text);
      const turn = await call("POST", `conversations/${conversation.id}/messages`, { text }, { "Idempotency-Key": unanswered.key });
      unanswered = null;
      addLine("assistant", turn.reply);
    } catch (error) {
      line?.remove();
      input.value ||= text;
      if (error.status === 404) conversation = null;
      throw error;
    }
  }

  // One thing at a time, so that messages arrive in the order in which they were typed.
  function inTurn(action) {
    queue = queue.then(action).then(() => "", (error) => error.message).then((text) => (problem.textContent = text));
  }

  function setOpen(isOpen) {
    [panel.hidden, opener.hidden] = [!isOpen, isOpen];
    (isOpen ? input : opener).focus();
    if (isOpen) inTurn(join);
  }

  opener.onclick = () => setOpen(true);
  closer.onclick = () => setOpen(false);
  panel.onkeydown = (event) => {
    event.stopPropagation(); // The site's own shortcuts must not fire while the visitor types.
    if (event.key === "Escape") setOpen(false);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    input.value = "";
    if (text) inTurn(() => send(text));
  };

  const host = make("div", { id: "slotwise-widget" });
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet(); // Unlike a style element, it passes a site's content security policy.
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  root.append(opener, panel);
  host.style.setProperty("--colour", dataset.colour ?? "#1f5fbf");
  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
})();
