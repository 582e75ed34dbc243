// The study's view: from the files to the report, in four steps.

import { hint } from "../controls/fields.js";
import { h } from "../dom.js";
import { READING } from "../state/files.js";
import { comparison } from "./comparison.js";
import { openButtons, reading } from "./reading.js";
import { report } from "./report.js";
import { roles } from "./roles.js";

const card = (id, title, body, ...beside) =>
  h(
    "section",
    { class: "card", id, "aria-labelledby": `${id}-title` },
    h("div", { class: "heading" }, h("h2", { id: `${id}-title` }, title), beside),
    h("div", { class: "steps" }, body),
  );

const invitation = ({ study, busy }) =>
  card("invitation", "From your files to a report", [
    h("p", null, "Drop a data file, or a folder with a file for each participant, anywhere on this page."),
    study && h("p", null, `Open ${study.name} again, and the settings in this page’s address apply to it.`),
    h("div", { class: "line" }, openButtons()),
    h("p", { role: "status" }, busy),
    hint(
      "It may hold trials or counts: CSV, Excel, SPSS, R, MATLAB, or the files of PsychoPy, jsPsych and E-Prime. ",
      "An .eqn file opens as a model. Nothing leaves this computer.",
    ),
  ]);

export function study(from) {
  const { file, busy } = from;
  if (!file) return [invitation(from)];
  const once = (step) => (file.reading ? step(from) : hint("This follows once the data are read."));
  const status = h("span", { role: "status", class: "hint" }, busy === READING && busy);
  return [
    card("reading", `1. Reading ${file.settings.name}`, reading(from), status, openButtons()),
    card("people", "2. The study", roles(from)),
    card("comparison", "3. Fit every participant", once(comparison)),
    card("report", "4. The hierarchical fit and the report", once(report)),
  ];
}
