// The hierarchical fit and the report: starting and stopping them, and what they give.

import { button, copy, field, hint, keyOf, menu, problem, progressLine } from "../controls/fields.js";
import { h, saveAs } from "../dom.js";
import { reporting } from "../state/store.js";
import { makeReport, rivalsOf, setHierarchical, stopReport, usualRivals } from "../state/study.js";
import { rivalLabel } from "./comparison.js";

const DOWNLOADS = {
  "report.html": "The page (.html)",
  "report-tables.zip": "Tables (.zip)",
  "report.dprime": "All results (.dprime)",
};

function modelChooser(from) {
  const { hierarchical } = from;
  const rivals = rivalsOf(from).length ? rivalsOf(from) : usualRivals(from);
  const isListed = typeof hierarchical === "boolean" || rivals.map(keyOf).includes(keyOf(hierarchical));
  const choices = [
    [true, "the rival with the lowest AIC"],
    ...[...rivals, ...(isListed ? [] : [hierarchical])].map((rival) => [rival, rivalLabel(rival)]),
    [false, "none"],
  ];
  const id = "hierarchical";
  return field(id, "Model for the hierarchical fit", menu({ id }, choices, hierarchical, setHierarchical));
}

const snippet = (id, title, text) =>
  h(
    "div",
    null,
    h(
      "div",
      { class: "heading" },
      h("h3", null, title),
      button(
        "Copy",
        reporting(({ target }) => copy(target, text)),
        { "aria-describedby": id },
      ),
    ),
    h("pre", { tabindex: 0, role: "group", "aria-label": title }, h("code", { id }, text)),
  );

const finished = ({ page, files, command, code }) => [
  h(
    "div",
    { class: "line downloads" },
    Object.entries(DOWNLOADS).map(([name, label]) =>
      button(label, () => saveAs(files[name], name), { class: "download" }),
    ),
    h("a", { href: page, target: "_blank" }, "Open in a tab of its own, to print"),
  ),
  h("iframe", { key: page, title: "The report", sandbox: "allow-downloads allow-same-origin", src: page }),
  hint("Either of these makes the same report, in the folder that holds your files."),
  h(
    "div",
    { class: "snippets" },
    snippet("report-command", "The command", command),
    snippet("report-code", "The Python", code),
  ),
];

export function report(from) {
  const made = from.report;
  return [
    h(
      "div",
      { class: "line starter" },
      modelChooser(from),
      button(made?.isPending ? "Stop" : "Make the report", made?.isPending ? stopReport : makeReport, {
        id: "make-report",
        class: made?.isPending ? null : "primary",
      }),
    ),
    !made &&
      hint("One page with the measures, the rivals, the hierarchical fit, figures, and text for a paper."),
    made?.isPending && progressLine("progress", made.progress),
    made?.error && problem(made.error),
    made?.files && finished(made),
  ];
}
