// Form controls that several parts of the page use.

import { h } from "../dom.js";
import { update } from "../state/store.js";

const TYPING_PAUSE = 500; // milliseconds after which a number counts as typed, without Enter

let typing;

/** A number box. `apply` takes the number, and returns a message if it refuses it. */
export function numberBox(flag, key, value, apply, attributes) {
  const flagged = flag?.key === key;
  const commit = ({ target }) => {
    clearTimeout(typing);
    const message = apply(target.valueAsNumber);
    if (message) update({ flag: { key, text: target.value, message: `${message} Not applied.` } });
  };
  return h("input", {
    type: "number",
    ...attributes,
    value: flagged ? flag.text : value,
    "aria-invalid": flagged && "true",
    "aria-describedby": flagged && "flag",
    onchange: commit,
    oninput(event) {
      clearTimeout(typing);
      if (event.target.value !== "") typing = setTimeout(commit, TYPING_PAUSE, event);
    },
  });
}

export const flagMessage = (flag, key) =>
  flag?.key === key && h("p", { id: "flag", class: "flag", role: "alert" }, flag.message);

/** The space tells null from the text "null", which is an answer in some files. */
export const keyOf = (value) => (typeof value === "object" ? ` ${JSON.stringify(value)}` : String(value));

/** `choices` are [value, label], and perhaps a reason why the value cannot be chosen. */
export function menu(attributes, choices, chosen, choose) {
  return h(
    "select",
    {
      ...attributes,
      value: keyOf(chosen),
      onchange: ({ target }) => choose(choices[target.selectedIndex][0]),
    },
    choices.map(([value, label, refusal]) =>
      h("option", { value: keyOf(value), disabled: Boolean(refusal), title: refusal }, label),
    ),
  );
}

export const button = (label, onclick, attributes) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const field = (id, label, control, attributes) =>
  h("div", { class: "field", ...attributes }, h("label", { for: id }, label), control);

export const hint = (...parts) => h("p", { class: "hint" }, parts);

export const problem = (text) => h("p", { class: "flag", role: "alert" }, text);

export const notes = (texts) => texts.map((text) => h("p", { class: "note" }, text));

const STATUSES = {
  ok: "✓ Converged",
  boundary: "⚠ On a boundary",
  no_finite_estimate: "⚠ No finite estimate",
  not_identified: "⚠ Not identified",
  not_converged: "⚠ Not converged",
};

export const statusMark = (status, attributes) =>
  h("strong", { class: status === "ok" ? "good" : "doubtful", ...attributes }, STATUSES[status] ?? status);

/** Copies text, and says so on the button for a moment. */
export async function copy(source, text) {
  if (!navigator.clipboard)
    throw new Error("Browsers copy only on a secure (https) page. Select the text and copy it.");
  await navigator.clipboard.writeText(text);
  source.dataset.label ??= source.textContent;
  source.textContent = "Copied";
  setTimeout(() => (source.textContent = source.dataset.label), 1500);
}

export const progressLine = (id, { phase, done, total } = { phase: "Sending the data" }) =>
  h(
    "div",
    { class: "line" },
    h("label", { for: id, class: "phase", role: "status" }, `${phase}…`),
    h("progress", { id, max: total || 1, value: total ? done : null }),
  );
