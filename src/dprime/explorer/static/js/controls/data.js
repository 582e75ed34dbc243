// The data card: where the counts come from, how well the sliders describe them, and the fit.

import { h } from "../dom.js";
import { counted, fixed, pValue } from "../format.js";
import { stepTo } from "../state/data.js";
import { showView } from "../state/files.js";
import { FITTING, runFit } from "../state/fitting.js";
import { groupInView, isEdited, showsReading } from "../state/tables.js";
import { withLabels } from "../study/options.js";
import { counts } from "./counts.js";
import { button, hint, menu, notes, problem, statusMark } from "./fields.js";

function stepper({ tables }, shown) {
  const choices = tables.map(({ label }, index) => [index, label]);
  const step = (label, symbol, index) =>
    button(symbol, () => tables[index] && stepTo(index), {
      "aria-label": label,
      "aria-disabled": !tables[index] && "true", // a disabled button would lose the focus
    });
  return h(
    "div",
    { class: "line stepper" },
    step("Previous group", "‹", (shown ?? 1) - 1),
    menu(
      { id: "group", "aria-label": "Group" },
      shown === null ? [...choices, [-1, "Other counts", "These are not the file’s."]] : choices,
      shown ?? -1,
      stepTo,
    ),
    step("Next group", "›", (shown ?? -1) + 1),
  );
}

function source(scene, group) {
  const { file, catalogue, table } = scene;
  if (!file)
    return (
      !table &&
      hint(catalogue.server ? "Type or paste counts, or drop a file anywhere." : "Type or paste counts.")
    );
  const { reading, settings } = file;
  const scale = reading?.ratings ? `: they have ${counted(reading.ratings, "rating")}` : "";
  return h(
    "div",
    { class: "source" },
    h(
      "div",
      { class: "line" },
      h("strong", { class: "name", title: settings.name }, settings.name),
      button("Reading and study…", () => showView("study"), { class: "quiet pushed" }),
    ),
    !reading && problem(withLabels(file.problem ?? file.questions[0].found)),
    !reading && table && hint("The counts below are the earlier ones."),
    reading && !showsReading(scene) && hint(`These data do not go with this model${scale}.`),
    reading && (reading.tables.length > 1 || !group) && stepper(reading, group && scene.group),
  );
}

const statistic = (name, id, value) => h("div", null, h("dt", null, name), h("dd", { id }, value));

function goodnessLine({ catalogue, goodness, pinned, busy }) {
  return h(
    "div",
    { class: "line goodness" },
    h(
      "dl",
      null,
      statistic("G²", "g2", goodness ? fixed(goodness.g2) : "–"),
      statistic("log-likelihood", "loglik", goodness ? fixed(goodness.loglik) : "–"),
      pinned?.goodness && statistic("pinned G²", "pinned-g2", fixed(pinned.goodness.g2)),
    ),
    catalogue.server &&
      button(busy ?? "Fit", runFit, {
        id: "fit",
        class: "primary pushed",
        disabled: !goodness,
        "aria-busy": busy && "true",
      }),
  );
}

function verdict({ status, g2, df, p }) {
  const test = p === null ? "" : `, p ${p < 0.001 ? "" : "= "}${pValue(p)}`;
  return [statusMark(status, { id: "status" }), ` G²(${df}) = ${fixed(g2)}${test}`];
}

function aboutFit({ aic, bic, pooled_over: units }) {
  const allowing = units.length
    ? `, which allow, as p does, for differences between ${units.join("s and ")}s`
    : "";
  return hint(`AIC ${fixed(aic, 1)}, BIC ${fixed(bic, 1)}. The sliders show 95% intervals${allowing}.`);
}

function account({ file, table }, group) {
  return h(
    "div",
    { class: "remarks" },
    isEdited(group, table) &&
      h("p", { id: "edited", class: "note" }, "Edited here. The study still has the file’s counts."),
    notes(file.reading.warnings.map(withLabels)),
    hint([...file.study.account, group.summed].join(" ")),
  );
}

export function data(scene) {
  const { fit, busy, catalogue, observed } = scene;
  const group = groupInView(scene);
  return [
    source(scene, group),
    ...counts(scene),
    h(
      "div",
      { id: "outcome" },
      goodnessLine(scene),
      h("div", { role: "status", class: "remarks" }, fit && [h("p", null, verdict(fit)), notes(fit.notes)]),
    ),
    busy === FITTING &&
      h("p", { class: "hint slow" }, "The first fit after installing compiles the library, once."),
    fit && aboutFit(fit),
    !catalogue.server &&
      Boolean(observed) &&
      hint("To fit these counts, run the code below, or dprime explore."),
    group && account(scene, group),
  ];
}
