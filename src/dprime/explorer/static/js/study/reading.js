// How the data were read, what that leaves open, and the menus that correct it.

import { button, hint, notes, problem } from "../controls/fields.js";
import { byId, h } from "../dom.js";
import { changeStudy } from "../state/files.js";
import { state } from "../state/store.js";
import { OPTIONS, extended, optionBox, optionMenu, rowFilter, valueLabel, withLabels } from "./options.js";
import { ROLES, withRole } from "./roles.js";

const USUAL = ["stimulus", "signal", "response", "yes", "scale", "confidence", "confidence_scale"];
const RARE = ["noise", "accuracy", "count"];
const TYPED = Object.keys(OPTIONS).filter(
  (name) => !["stimulus", "confidence", "item", "accuracy", "count"].includes(name),
);

function choiceText({ reading, study }) {
  const { pool, ...roles } = study;
  return [
    ...Object.entries(reading).map(([name, value]) =>
      value === true ? OPTIONS[name].label : `${OPTIONS[name].label}: ${valueLabel(name, value)}`,
    ),
    ...Object.entries(roles).map(([role, [column]]) => `${column}: ${ROLES[role]}`),
    ...(pool ? ["Sum all the same"] : []),
  ].join("; ");
}

function choose({ reading, study: { pool, ...roles } }) {
  const [role, [column]] = Object.entries(roles)[0] ?? [null, []];
  changeStudy({
    reading: extended(state.study.reading, reading),
    ...(role && withRole(state.study, column, role)),
    ...(pool && { pool }),
  });
}

const choiceButton = (choice) =>
  button([h("strong", null, choiceText(choice)), choice.when && ` if ${choice.when}`], () => choose(choice));

const question = ({ found, choices }) =>
  h("fieldset", { class: "question" }, h("legend", null, withLabels(found)), choices.map(choiceButton));

export const openButtons = () => [
  button("Open files…", () => byId("upload").click()),
  button("Open a folder…", () => byId("upload-folder").click()),
];

/** Answers are put in order if they are ratings, and otherwise one of them means “signal”. */
function isApt(name, { file, study }) {
  if (!file.reading || name in study.reading) return true;
  const isRated = file.reading.ratings > 2 && !file.study.found.confidence;
  return name === "scale" ? isRated : name === "yes" ? !isRated : true;
}

export function reading(from) {
  const { file } = from;
  return [
    file.problem && problem(withLabels(file.problem)),
    h("div", { class: "questions", "aria-live": "polite" }, file.questions.map(question)),
    !file.study &&
      !file.questions.some(({ column }) => column) &&
      hint(
        `Data are read for the model in view, ${from.model.page.name}. For another kind of task, choose its model `,
        "above, or open its .eqn file.",
      ),
    file.study && h("p", { id: "account" }, file.study.account.join(" ")),
    h("div", { class: "remarks" }, notes((file.reading?.warnings ?? []).map(withLabels))),
    h(
      "div",
      { class: "fields" },
      USUAL.map((name) => isApt(name, from) && optionMenu(name, from)),
      rowFilter(from),
    ),
    !file.isRead &&
      h(
        "details",
        { open: Boolean(file.problem) && !file.study },
        h("summary", null, "More ways to read the file"),
        h(
          "div",
          { class: "fields" },
          RARE.map((name) => optionMenu(name, from)),
          TYPED.map((name) => optionBox(name, from)),
        ),
      ),
  ];
}
