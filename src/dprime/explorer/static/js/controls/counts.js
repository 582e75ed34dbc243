// The editable table of counts.

import { h } from "../dom.js";
import { range } from "../math/arrays.js";
import { shortName } from "../panels/category-bars.js";
import { setCounts } from "../state/data.js";
import { COUNT_RULE, countIn, groupInView, isMistyped, rowsOf } from "../state/tables.js";

function cell({ table }, condition, place, name) {
  const count = table?.[condition][place] ?? "";
  const oninput = ({ target: { value } }) =>
    setCounts(condition, [place, countIn(value) === undefined ? value : countIn(value)]);
  return h(
    "td",
    null,
    h("input", {
      type: "text",
      inputmode: "numeric",
      autocomplete: "off",
      placeholder: table && "0",
      value: String(count),
      "data-cell": `${condition} ${place}`,
      "aria-label": name,
      "aria-invalid": isMistyped(count) && "true",
      "aria-describedby": isMistyped(count) && "count-flag",
      oninput,
    }),
  );
}

function answerName(model, tree, place) {
  return model.ratings === 2 ? ["no", "yes"][place % 2] : shortName(tree, model.categories[place]);
}

const heading = (names) =>
  h(
    "tr",
    null,
    h("td"),
    names.map((name) => h("th", { scope: "col", title: name }, name)),
  );

/** With several bias conditions, each has one line of four counts. */
function conditionLines(scene, rows) {
  const labels = groupInView(scene) ? scene.file.reading.conditions : [];
  const names = ["hits", "misses", "false al.", "corr. rej."];
  const lines = scene.values.map((_, condition) => {
    const places = rows.filter((row) => row.condition === condition).flatMap((row) => row.places);
    const label = labels[condition] ? `${condition + 1}: ${labels[condition]}` : condition + 1;
    return h(
      "tr",
      null,
      h("th", { scope: "row" }, label),
      places.map((place, i) => cell(scene, condition, place, `${names[i]} ${condition + 1}`)),
    );
  });
  return [heading(names), lines];
}

/** Neighbouring trees with the same answers share a heading. Answers too many for one line go on below. */
function treeLines(scene, rows) {
  const blocks = [];
  for (const row of rows) {
    const answers = row.places.map((place) => answerName(scene.model, row.name, place));
    if (String(answers) !== String(blocks.at(-1)?.answers)) blocks.push({ answers, rows: [] });
    blocks.at(-1).rows.push(row);
  }
  return blocks.map(({ answers, rows: sharing }) => {
    const pieces = Math.ceil(answers.length / (answers.every((answer) => answer.length <= 3) ? 8 : 4));
    const length = Math.ceil(answers.length / pieces);
    return range(pieces).map((piece) => {
      const columns = range(answers.length).slice(piece * length, (piece + 1) * length);
      const line = ({ name, places }) =>
        h(
          "tr",
          null,
          h("th", { scope: "row", title: name }, name),
          columns.map((i) => cell(scene, 0, places[i], `${name} ${answers[i]}`)),
        );
      return [heading(columns.map((i) => answers[i])), sharing.map(line)];
    });
  });
}

export function counts(scene) {
  const rows = rowsOf(scene.model, scene.values.length);
  const lines = scene.values.length > 1 ? conditionLines(scene, rows) : treeLines(scene, rows);
  const mistyped = !scene.observed && scene.table?.flat().find(isMistyped);
  return [
    h("div", { class: "counts" }, h("table", { "aria-label": "Counts" }, h("tbody", null, lines))),
    mistyped &&
      h(
        "p",
        { id: "count-flag", class: "flag", role: "alert" },
        `“${mistyped}” is not a count. ${COUNT_RULE}`,
      ),
  ];
}
