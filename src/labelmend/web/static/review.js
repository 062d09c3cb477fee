// The page's actions. An answer counts only once the server has said that it is on disk.

import { pickClass } from "./picker.js";
import { $, showCard, showChanges, showProgress, showSimilar, showWaiting } from "./view.js";

let state = { card: null, recent: [] };
let busy = false;
let passed = []; // the tickets of skipped rows, which come up again when the page is next opened
const history = []; // this tab's answers and skips

async function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(`/api/${path}`, request).catch(() => {
    throw new Error("labelmend is not running. Earlier answers are saved: start “labelmend review” again, and carry on.");
  });
  if (reply.ok) return reply.json();
  const problem = await reply.json().catch(() => ({ error: `${reply.status} ${reply.statusText}` }));
  throw new Error(problem.error);
}

/** Run one action at a time, so that a quick second key cannot answer a row which was never shown. */
async function act(action) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    await action();
    $("#error").hidden = true;
  } catch (error) {
    Object.assign($("#error"), { textContent: error.message, hidden: false });
  } finally {
    document.body.ariaBusy = busy = false;
  }
}

async function advance(again = {}) {
  state = await post("next", { passed, again });
  const { card } = state;
  showProgress(state, history.length || state.recent.length);
  showCard(card, passed.length);
  // Not awaited, as the first search builds an index; and if it fails, the row can still be answered.
  if (card) post("similar", card).then(({ rows }) => card === state.card && showSimilar(rows, card), console.error);
}

function answer(label) {
  if (label == null) return;
  act(async () => {
    const { ticket } = state.card;
    await post("answer", { ticket, label });
    history.push({ ticket });
    await advance();
  });
}

async function skip() {
  const { ticket } = state.card;
  passed.push(ticket);
  history.push({ ticket, skipped: true });
  await advance();
}

async function undo() {
  const { ticket, skipped } = history.at(-1) ?? state.recent[0];
  if (!skipped) await post("answer", { ticket, label: "" });
  history.pop();
  passed = passed.filter((other) => other !== ticket);
  await advance(ticket);
}

async function revisit() {
  passed = [];
  await advance();
}

async function apply() {
  showWaiting();
  $("#changes").showModal();
  try {
    showChanges(await post("apply", { apply: true }));
  } catch (error) {
    $("#changes").close();
    throw error;
  }
  await advance();
}

const actions = {
  accept: () => answer(state.card?.suggested),
  keep: () => answer(state.card?.given),
  pick: () => busy || pickClass(state.classes, answer),
  skip: () => act(skip),
  undo: () => act(undo),
  apply: () => act(apply),
  revisit: () => act(revisit),
};
for (const [id, action] of Object.entries(actions)) $(`#${id}`).addEventListener("click", action);

const KEYS = { a: "accept", k: "keep", c: "pick", "/": "pick", s: "skip", u: "undo" };

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  // With a keyboard or input method that types no Latin letters, the key's place stands for it.
  const key = /^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "");
  const id = KEYS[key.toLowerCase()];
  if (!id) return;
  event.preventDefault();
  $(`#${id}`).click();
});
$("#changes").addEventListener("cancel", (event) => busy && event.preventDefault());

act(advance);
