// A conversation as this tab knows it: the turns that the server has, and the messages that it has not answered.
//
// Nothing is sent again unless the visitor asks, since a late "yes" may no longer be meant. After a failure the server
// is asked what it has, and a message that did arrive is known by its idempotency key.

import { keep, recall } from "../shared/storage.js";

const PAGE = 200;
const TURNS_KEPT = 50;
const PAUSE_SECONDS = [1, 3, 8, 20, 60];

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const withoutRows = ({ rows, nearest, insight, ...turn }) => turn;

export class Conversation extends EventTarget {
  start = null; // What starting it gave: {id, greeting, buttons, language}.
  turns = [];
  unanswered = []; // Each is {key, text or chip, after, status}. Its status is "sending", or why it failed.
  problem = null; // Why the turns could not be loaded.

  #call;
  #storageKey;
  #read = 0; // All turns up to this number have come from the server since the page was loaded.
  #isLoaded = false;
  #queue = Promise.resolve();
  #starting = null;
  #timer;

  constructor(call, storageKey) {
    super();
    [this.#call, this.#storageKey] = [call, storageKey];
    const { turns = [], unanswered = [], ...start } = recall(storageKey) ?? {};
    this.start = start.id ? start : null;
    this.turns = turns;
    this.unanswered = unanswered.map((it) => ({ ...it, status: it.status === "sending" ? "failed" : it.status }));
  }

  get last() {
    return this.turns.at(-1);
  }

  get isBusy() {
    return this.unanswered.some((it) => it.status === "sending");
  }

  // Start the conversation, or catch up with it. If that fails, it is tried again.
  async open() {
    if (!(await this.#refresh()) || this.unanswered.length) this.#watch();
  }

  // `what` is {text}, {chip} to remove one, or a message that failed.
  send(what) {
    const message = { key: newKey(), ...what, status: "sending", after: Infinity };
    this.unanswered = [...this.unanswered.filter((it) => it.key !== message.key), message];
    this.#queue = this.#queue.then(() => this.#deliver(message));
    this.#changed();
  }

  restart() {
    this.#forget();
    this.unanswered = [];
    this.#changed();
    return this.open();
  }

  async #deliver(message) {
    if (!this.unanswered.includes(message) || message.status !== "sending") return;
    try {
      const { id } = await this.#started();
      const turn = await (message.chip ? this.#remove(id, message) : this.#say(id, message));
      if (id !== this.start?.id) return;
      this.#take([turn]);
      if (turn.number > this.#read) this.open();
    } catch (error) {
      if (this.unanswered.includes(message)) this.#fail(message, error);
    }
    this.#changed();
  }

  #say(id, { key, text }) {
    return this.#call("POST", `conversations/${id}/messages`, { body: { text }, headers: { "Idempotency-Key": key } });
  }

  // The whole state is sent, so it must be the latest, and a new state needs a new key.
  async #remove(id, message) {
    if (!this.#isLoaded || this.unanswered.some((it) => it.status === "failed")) await this.#catchUp(id);
    const { state = {}, order, number } = this.last ?? {};
    const { table, slot } = message.chip;
    const { [slot]: _, ...rest } = state[table] ?? {};
    if (message.from !== number) Object.assign(message, { from: number, key: newKey() });
    this.#changed();
    const body = { state: { ...state, [table]: rest }, order: order?.slot.startsWith(`${table}.`) ? order : null, table };
    return this.#call("PUT", `conversations/${id}/state`, { body, headers: { "Idempotency-Key": message.key } });
  }

  // What was typed after it is held back too, as it may be the answer to a question that never came.
  #fail(message, error) {
    if (error.status === 404) this.#forget();
    for (const it of this.unanswered.filter((it) => it.status === "sending")) {
      Object.assign(it, { status: "notSent", after: this.last?.number ?? 0 });
    }
    message.status = error.isRefusal ? ({ 404: "ended", 429: "tooMany" }[error.status] ?? "refused") : "failed";
    message.detail = error.message;
    if (!error.isRefusal || !this.start) this.#watch();
  }

  // A slow server may still take a message after it was given up on, so one look is not enough.
  #watch(step = 0) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      const isReached = await this.#refresh();
      const isInDoubt = this.unanswered.some((it) => it.status === "failed") && step < PAUSE_SECONDS.length;
      if (!isReached || isInDoubt) this.#watch(step + 1);
    }, 1000 * (PAUSE_SECONDS[step] ?? PAUSE_SECONDS.at(-1)));
  }

  async #refresh() {
    const id = this.start?.id;
    try {
      await (id ? this.#catchUp(id) : this.#started());
      return true;
    } catch (error) {
      if (id !== this.start?.id) return true;
      if (error.status === 404 && id) {
        this.#forget();
        return await this.#refresh();
      }
      const hasGap = !this.#isLoaded || this.#read < this.last?.number;
      this.problem = hasGap ? (id ? "incomplete" : error.status === 429 ? "tooMany" : "unreachable") : null;
      return false;
    } finally {
      this.#changed();
    }
  }

  async #started() {
    if (this.start) return this.start;
    this.#starting ??= this.#call("POST", "conversations").finally(() => (this.#starting = null));
    this.start = await this.#starting;
    [this.#isLoaded, this.problem] = [true, null];
    this.#changed();
    return this.start;
  }

  async #catchUp(id) {
    for (let isFull = true; isFull; ) {
      const { turns } = await this.#call("GET", `conversations/${id}?after=${this.#read}&limit=${PAGE}`);
      if (id !== this.start?.id) return;
      this.#take(turns);
      isFull = turns.length === PAGE;
    }
    [this.#isLoaded, this.problem] = [true, null];
  }

  #take(turns) {
    const byNumber = new Map([...this.turns, ...turns].map((turn) => [turn.number, turn]));
    this.turns = [...byNumber.values()].sort((one, other) => one.number - other.number);
    for (const turn of turns) if (turn.number === this.#read + 1) this.#read++;
    // What was typed after a message that arrived late is still shown after it.
    let after = 0;
    this.unanswered = this.unanswered.filter((message) => {
      const turn = turns.find((it) => it.key === message.key);
      after = turn?.number ?? after;
      message.after = Math.max(message.after, after);
      return !turn;
    });
  }

  #forget() {
    [this.start, this.turns, this.#read, this.#isLoaded, this.problem] = [null, [], 0, false, null];
    for (const message of this.unanswered) message.after = 0;
  }

  #changed() {
    const unanswered = this.unanswered.map((it) => ({ ...it, after: Math.min(it.after, this.last?.number ?? 0) }));
    keep(this.#storageKey, { ...this.start, turns: this.turns.slice(-TURNS_KEPT).map(withoutRows), unanswered });
    this.dispatchEvent(new Event("change"));
  }
}
