// The choice of a model, and its options.

import { range } from "../math/arrays.js";
import { openPage, showView } from "../state/files.js";
import { MAX_CONDITIONS, pageNamed, setConditions, setOption, takesConditions } from "../state/settings.js";
import { button, field, menu } from "./fields.js";

const LABELS = {
  n_ratings: "Ratings, K",
  dist: "Distribution",
  threshold_type: "Thresholds",
  location: "Location",
  m: "Alternatives, m",
  n_new: "“New” ratings",
  n_old: "“Old” ratings",
  metad_criterion: "Meta-d′ criterion",
};
const CHOICES = { log_distance: "free", true: "yes", false: "no" };

const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

export const pageLabel = ({ title, name }) => (title === name ? name : `${title} (${name})`);

export function navigation({ catalogue, model, view }) {
  const tab = (label, open, isOpen) =>
    button(label, open, { class: "tab", "aria-current": isOpen && "page" });
  const choices = catalogue.pages.map((page) => [page.id, pageLabel(page)]);
  return [
    catalogue.server && tab("Your study", () => showView("study"), view === "study"),
    ...catalogue.tabs
      .map(pageNamed)
      .map((page) => tab(page.tab, () => openPage(page.id), view === "model" && page === model.page)),
    menu(
      { id: "model", "aria-label": "Model" },
      view === "model" ? choices : [...choices, ["", "Open a model’s page…", "The study is in view."]],
      view === "model" ? model.page.id : "",
      openPage,
    ),
  ];
}

function optionField({ name, choices, meaning }, model) {
  const chosen = model.options[name];
  const id = `option-${name}`;
  const offered = choices.includes(chosen) ? choices : [...choices, chosen];
  const control = menu(
    { id },
    offered.map((choice) => [choice, CHOICES[choice] ?? String(choice), model.refusal(name, choice)]),
    chosen,
    (value) => setOption(name, value),
  );
  return field(id, LABELS[name] ?? capitalised(name.replaceAll("_", " ")), control, {
    key: name,
    title: meaning || null,
  });
}

export function options({ model, values }) {
  const fields = model.page.options
    .filter(({ name }) => !model.idleOptions.includes(name))
    .map((option) => optionField(option, model));
  if (!takesConditions(model)) return fields;
  const counts = range(MAX_CONDITIONS).map((index) => [index + 1, index + 1]);
  const label = model.thresholds ? "Criteria" : "Bias conditions";
  return [
    field("conditions", label, menu({ id: "conditions" }, counts, values.length, setConditions), {
      key: "conditions",
    }),
    ...fields,
  ];
}
