// Who and what was tested: participants, items, and each column's role.

import { field, hint, menu } from "../controls/fields.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { changeStudy } from "../state/files.js";
import { optionMenu } from "./options.js";

export const ROLES = {
  by: "a condition",
  bias_by: "moves only the response bias",
  strength_by: "moves only sensitivity",
};

/** The study's lists of columns, with this column in the role's alone. */
export const withRole = (study, column, chosen) =>
  Object.fromEntries(
    Object.keys(ROLES).map((role) => [
      role,
      [...study[role].filter((other) => other !== column), ...(role === chosen ? [column] : [])],
    ]),
  );

function roleField(study, column, index) {
  const id = `role-${index}`;
  const chosen = Object.keys(ROLES).find((role) => study[role].includes(column)) ?? "";
  const choices = [["", "summed over"], ...Object.entries(ROLES)];
  return field(
    id,
    column,
    menu({ id }, choices, chosen, (role) => changeStudy(withRole(study, column, role))),
  );
}

export function roles(from) {
  const { file, study } = from;
  const { participants, items, candidates = [], others = [], sentences = [] } = file.study ?? {};
  // A column that has a role stays listed, since the role may be what stops the reading.
  const columns = [...new Set([...candidates, ...Object.keys(ROLES).flatMap((role) => study[role])])];
  const unlikely = others.filter((column) => !columns.includes(column));
  const size = participants && [
    counted(participants, "participant"),
    ...(items ? [counted(items, "item")] : []),
  ];
  const stopPooling = () => changeStudy({ pool: false });
  return [
    size ? h("p", { id: "size" }, `${size.join(" and ")}.`) : hint("This follows once the data are read."),
    h("div", { class: "fields" }, optionMenu("participant", from), optionMenu("item", from)),
    columns.length > 0 && [
      h("h3", null, "Conditions"),
      hint(
        "Choose “a condition” for what you want to compare. Payoffs and base rates move only the response bias; " +
          "difficulty that is mixed within a test moves only sensitivity.",
      ),
      h(
        "div",
        { class: "fields", id: "roles" },
        columns.map((column, index) => roleField(study, column, index)),
      ),
    ],
    unlikely.length > 0 &&
      h(
        "details",
        null,
        h("summary", null, "Other columns that could be conditions"),
        h(
          "div",
          { class: "fields" },
          unlikely.map((column, index) => roleField(study, column, columns.length + index)),
        ),
      ),
    h(
      "div",
      { id: "design" },
      sentences.map((sentence) => h("p", null, sentence)),
    ),
    study.pool &&
      h(
        "label",
        { class: "check" },
        h("input", { type: "checkbox", checked: true, onchange: stopPooling }),
        "Sum over unequal base rates",
      ),
  ];
}
