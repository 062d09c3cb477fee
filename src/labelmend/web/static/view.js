// Turn the server's replies into elements. Users' text only ever becomes text nodes.

export const $ = (selector) => document.querySelector(selector);

const LONG_TEXT = 500;
const LONG_LABEL = 20;
const OPEN_FIELDS = 36;
const BRIEF_FIELDS = 3;
const MOVES_SHOWN = 6;

export function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const label = (name, kind = "") => element("span", `label ${kind}`, name ?? "no label");
const rowName = (card) => card.id ?? `Row ${number(card.row + 1)}`;
const marked = (parts) => parts.map((part, at) => (at % 2 ? element("mark", "", part) : part));

function fieldList(fields) {
  const item = (field) =>
    element("div", field.clue ? "clue" : "", element("dt", "", field.name), element("dd", "", field.value ?? "–"));
  return fields.length ? element("dl", "", ...fields.map(item)) : null;
}

function content(card) {
  const texts = card.texts.flatMap((text) => [
    card.texts.length > 1 && element("h2", "", text.name),
    element("p", text.parts.join("").length > LONG_TEXT ? "text long" : "text", ...(text.parts.join("") ? marked(text.parts) : [element("i", "", "empty")])),
  ]);
  // Where the features cannot be shown, as with an image's vector, the other columns are all that there is to go by.
  const used = card.fields.filter((field) => field.used).sort((a, b) => b.clue - a.clue);
  const open = (used.length || texts.length ? used : card.fields).slice(0, OPEN_FIELDS);
  const rest = card.fields.filter((field) => !open.includes(field));
  const more = rest.length && element("details", "", element("summary", "", counted(rest.length, "other column")), fieldList(rest));
  if (more) more.open = $("#content details")?.open ?? false;
  return [...texts, fieldList(open), more].filter(Boolean);
}

/** A row in a line or two. Of a table's many fields, those that are `telling` come first. */
function brief(card, telling = card) {
  if (card.texts.length) return element("p", "", ...card.texts.flatMap((text) => [...marked(text.parts), " "]));
  const clues = telling.fields.filter((field) => field.clue).map((field) => field.name);
  const fields = card.fields.toSorted((a, b) => clues.includes(b.name) - clues.includes(a.name));
  return element("p", "", fields.slice(0, BRIEF_FIELDS).map((field) => `${field.name} = ${field.value ?? "–"}`).join(", "));
}

function choice(button, caption, name) {
  button.hidden = name === null;
  button.querySelector("small").textContent = caption;
  button.querySelector("b").textContent = name;
  button.classList.toggle("long", name?.length > LONG_LABEL);
}

export function showCard(card, skipped) {
  $("#card").hidden = !card;
  $("#done").hidden = Boolean(card);
  $("#pick").disabled = $("#skip").disabled = !card;
  $("#similar ul").replaceChildren();
  if (!card) {
    $("#similar").hidden = true;
    $("#done-note").textContent = "Apply your answers. In a large table, that brings up more rows.";
    $("#revisit").hidden = !skipped;
    return;
  }
  const agreed = card.given === card.suggested;
  const sure = `${percent(card.confidence)} sure`;
  $("#row").textContent = rowName(card);
  $("#why").textContent = card.ticket.random ? "Drawn at random, for the noise estimate" : "Chosen because it teaches most";
  choice($("#keep"), agreed ? `Keep the given label, which labelmend also suggests (${sure})` : "Keep the given label", card.given);
  choice($("#accept"), `Accept the suggestion (${sure})`, agreed ? null : card.suggested);
  $("#content").replaceChildren(...content(card));
  $("#content").scrollTop = 0;
  $("#reason").textContent = card.reason;
  const votes = Map.groupBy(card.votes, (vote) => vote.label);
  $("#votes").replaceChildren(
    ...[...votes]
      .sort((a, b) => b[1].length - a[1].length)
      .map(([name, own]) => element("span", "", label(`${name} × ${own.length}`), " ", own.map((vote) => vote.source).join(", "))),
  );
}

export function showSimilar(rows, card) {
  const item = (row) => {
    const checked = row.answer ?? (row.action === "trusted" ? row.clean : null);
    const labels = checked
      ? [label(`✓ ${checked}`, "new")]
      : [label(row.given), ...(row.clean !== row.given ? ["→", label(row.clean, "new")] : [])];
    return element("li", "", brief(row, card), element("p", "labels", ...labels));
  };
  $("#similar").hidden = !rows.length;
  $("#similar ul").replaceChildren(...rows.map(item));
}

export function showProgress(state, canUndo) {
  const applied = state.checked - state.pending;
  const goal = Math.min(state.round * Math.max(Math.ceil(state.checked / state.round), Math.floor(applied / state.round) + 1), state.rows);
  document.title = `${state.name} · labelmend review`;
  $("#name").textContent = state.name;
  Object.assign($("#bar"), { max: goal, value: state.checked });
  $("#count").textContent = `${number(state.checked)} of ${number(goal)} checked`;
  const due = state.pending > 0 && (state.checked === goal || state.pending >= state.round);
  $("#nudge").hidden = !due;
  $("#apply").className = due ? "primary" : "";
  $("#apply").disabled = !state.pending;
  $("#apply").textContent = state.pending ? `Apply ${counted(state.pending, "answer")}` : "Apply";
  $("#undo").disabled = !canUndo;
  const item = (row) => element("li", "", brief(row), label(row.answer, row.answer === row.given ? "" : "new"));
  $("#recent").hidden = !state.recent.length;
  $("#recent ul").replaceChildren(...state.recent.map(item));
}

export function showWaiting() {
  $("#outcome").replaceChildren(
    element("h1", "", "Learning from your answers…"),
    element("progress", ""),
    element("p", "meta", "This takes about as long as the first run did."),
  );
  $("#resume").hidden = true;
}

export function showChanges({ answered, others, moves, examples, before, after, noise }) {
  const figure = (value, words) => element("p", "", element("b", "", value), words);
  const share = ({ noise }) => (noise.is_unknown ? "unknown" : percent(noise.estimate, 1));
  const move = ([was, now, rows]) => element("span", "", label(was), " → ", label(now, "new"), ` ${number(rows)}`);
  const example = (row) =>
    element("li", "", brief(row), element("p", "labels", label(row.was), "→", label(row.clean, "new")));
  const parts = [
    element("h1", "", "Your answers are applied"),
    element(
      "div",
      "figures",
      figure(number(answered), "labels changed by you"),
      figure(number(others), "more changed by labelmend"),
      figure(share(after), `of given labels wrong (was ${share(before)})`),
    ),
    element("p", "meta", `Wrong labels: ${noise}. Left for review: ${number(after.actions.review)}.`),
    moves.length && element("h2", "", "Commonest changes"),
    moves.length && element("p", "moves", ...moves.slice(0, MOVES_SHOWN).map(move)),
    examples.length && element("h2", "", "Some of the changed rows"),
    examples.length && element("ul", "", ...examples.map(example)),
  ];
  $("#outcome").replaceChildren(...parts.filter(Boolean));
  $("#resume").hidden = false;
  $("#resume").focus();
}
