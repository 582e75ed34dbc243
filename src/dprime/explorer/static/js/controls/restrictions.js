// The dialog in which parameters are made equal.

import { byId, h } from "../dom.js";
import { canBeTied, leaderOf, tie } from "../state/settings.js";
import { button, field, hint, menu } from "./fields.js";

/** Each parameter that could equal another, with those others. */
function candidates(settings) {
  const names = settings.model.parameters.map(({ name }) => name);
  return names
    .map((name) => [name, names.filter((other) => canBeTied(settings, name, other))])
    .filter(([, others]) => others.length);
}

export const canRestrict = (settings) =>
  settings.model.parameters.some(({ name }, _, all) =>
    all.some((other) => canBeTied(settings, name, other.name)),
  );

function equality(settings, [name, others], index) {
  const id = `equal-${index}`;
  const leaders = others.filter((other) => !leaderOf(settings, other));
  const choices = [["", "has its own value"], ...leaders.map((other) => [other, `= ${other}`])];
  return field(
    id,
    name,
    menu({ id }, choices, leaderOf(settings, name) ?? "", (leader) => tie(name, leader)),
  );
}

export const restrictions = (settings) => [
  h("h2", { id: "restrictions-title" }, "Equal parameters"),
  hint(
    "Equal parameters move together and are fitted as one. To hold one at a value, close its slider’s lock.",
  ),
  h(
    "div",
    { class: "fields" },
    candidates(settings).map((one, index) => equality(settings, one, index)),
  ),
  h(
    "div",
    { class: "line" },
    button("Done", () => byId("restrictions").close(), { class: "primary pushed" }),
  ),
];
