// Turning missed words into a synonym or an FAQ entry of the domain file, and trying the visitor's message again.

import { assistantLine, userLine } from "../chat/lines.js";
import { button, fill, make } from "../shared/dom.js";
import { call } from "./api.js";
import { searchedSlots, valueField } from "./editor.js";
import { field, guarded, hint, openDialog, options, row } from "./view.js";

const TRIES = 8; // A saved file is read once it has been still for a second.
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function synonymFields(schema, missed) {
  const slots = new Map([...searchedSlots(schema)].filter(([, slot]) => slot.type === "string" && slot.values.length));
  const meanings = [...[...slots.keys()].map((key) => [key, `A value of ${key}`]), ...schema.domains.map((it) => [it.name, `Any ${it.label || it.name}`])];
  const words = make("input", { required: true, maxLength: 100, value: missed.text });
  const meaning = make("select", {}, ...options(meanings));
  const { input, suggestions, suggest } = valueField();
  const value = field("Value", input);
  meaning.onchange = () => {
    value.hidden = input.disabled = !slots.has(meaning.value);
    suggest(slots.get(meaning.value)?.values ?? []);
  };
  const isLikely = (key) => !slots.get(key).names_row && (!missed.table || key.startsWith(`${missed.table}.`));
  meaning.value = slots.has(missed.column) ? missed.column : ([...slots.keys()].find(isLikely) ?? meaning.value);
  meaning.onchange();
  function entry() {
    const [table, column] = meaning.value.split(/\.(.*)/s);
    return { synonym: { words: words.value, table, ...(column && { column, value: input.value }) } };
  }
  return { element: make("fieldset", {}, field("When visitors say", words), field("They mean", meaning), value, suggestions), entry };
}

function faqFields(missed) {
  const question = make("input", { required: true, maxLength: 1000, value: missed.example });
  const answer = make("textarea", { required: true, maxLength: 4000, rows: 3 });
  const entry = () => ({ faq: { question: question.value, answer: answer.value } });
  return { element: make("fieldset", {}, field("Question", question), field("Answer", answer)), entry };
}

export async function teach(missed, isQuestion, onClosed) {
  const kinds = { synonym: synonymFields(await call("GET", "schema"), missed), faq: faqFields(missed) };
  const kind = make("select", {}, ...options([["synonym", "A synonym"], ["faq", "A question and its answer"]]));
  const problem = make("p", { className: "wrong", role: "alert" });
  const [lines, outcome] = [make("div", { className: "stack" }), make("div", { className: "stack", role: "status" })];

  async function tryAgain(tries) {
    fill(outcome, hint("Trying the message again…"));
    const body = { conversation: missed.conversation, number: missed.number };
    let trial = await call("POST", "admin/missed/try", { body });
    while (!trial.is_understood && --tries) trial = await pause(500).then(() => call("POST", "admin/missed/try", { body }));
    const verdict = trial.is_understood ? make("b", { className: "right" }, "It is understood now.") : make("b", {}, "It is not wholly understood yet.");
    fill(outcome, verdict, make("ol", { className: "transcript" }, userLine(missed.example), assistantLine(trial.reply)));
  }

  // The lines are shown first, so that they can be added by hand if the server may not write the file.
  async function submit({ submitter }) {
    const body = kinds[kind.value].entry();
    const { toml, file } = await call("POST", "admin/entries", { body: { ...body, dry_run: true } });
    const shown = make("pre", {}, toml);
    fill(lines, hint(`For ${file || "a domain file"}:`), shown);
    fill(outcome);
    if (submitter?.name === "show") return;
    await call("POST", "admin/entries", { body });
    fill(lines, hint(`Added to ${file}:`), shown);
    await tryAgain(TRIES);
  }

  kind.value = isQuestion ? "faq" : "synonym";
  kind.onchange = () => Object.entries(kinds).forEach(([name, { element }]) => (element.hidden = element.disabled = name !== kind.value));
  kind.onchange();
  const buttons = row(
    make("button", { className: "main" }, "Add to the domain file"),
    make("button", { name: "show" }, "Show the lines"),
    button("Try it again", guarded(() => tryAgain(1), problem)),
    button("Close", () => dialog.close(), { className: "quiet" }),
  );
  const form = make("form", { onsubmit: guarded(submit, problem) }, field("Add", kind), kinds.synonym.element, kinds.faq.element, lines, outcome, problem, buttons);
  const dialog = openDialog(`Teach “${missed.text}”`, form);
  dialog.addEventListener("close", onClosed);
}
