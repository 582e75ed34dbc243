// The Python that does what the page shows.

import { h, steady } from "./dom.js";
import { exact, fixed } from "./format.js";
import { trialsOfEach } from "./math/sample.js";
import { fitPlan, restrictionTexts } from "./state/fitting.js";
import { filled } from "./state/tables.js";

/** A JSON string is a Python string too, so a user's names stay text. */
function literal(value) {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return typeof value === "number" ? exact(value) : JSON.stringify(value);
}

const LINE = 72;

/** A statement with the values that it gives: beside it, or beneath where they are many. */
function giving(statement, values, digits = 2) {
  if (!values) return [statement];
  const comment = `# ${values.map((value) => fixed(value, digits).replace("−", "-")).join(", ")}`;
  return statement.length + comment.length < LINE ? [`${statement}  ${comment}`] : [statement, comment];
}

const call = (opening, parts) => {
  const line = `${opening}(${parts.join(", ")})`;
  return line.length <= LINE ? [line] : [`${opening}(`, ...parts.map((part) => `    ${part},`), ")"];
};

function modelLines({ model, values }) {
  const { page, options, idleOptions, parameters } = model;
  const settings = Object.entries(options).filter(([name]) => !idleOptions.includes(name));
  const valueOf = ({ mapsResponses }, index) =>
    mapsResponses && values.length > 1 ? values.map((row) => row[index]) : values[0][index];
  return [
    ...call("model = dp.get_model", [
      literal(page.source ?? page.name),
      ...settings.map(([name, value]) => `${name}=${literal(value)}`),
    ]),
    "values = {",
    ...parameters.map(
      (parameter, index) => `    ${literal(parameter.name)}: ${literal(valueOf(parameter, index))},`,
    ),
    "}",
  ];
}

function predictionLines({ model, values, thresholds, means, area }) {
  const isOne = values.length === 1;
  return [
    "probabilities = model.probabilities(**values)",
    "print(probabilities)",
    ...(thresholds ? giving("thresholds = model.thresholds(**values)", isOne && thresholds[0]) : []),
    ...(model.ratings > 2 ? giving("mean_ratings = model.mean_rating(**values)", means[0]) : []),
    ...(model.roc ? giving("area = model.area(**values)", isOne && [area], 3) : []),
  ];
}

function countLines({ model, values, trials, seed, observed }) {
  const each = trialsOfEach(trials, model.trees.length * values.length);
  const draw = `model.random(None, ${each}, seed=${seed}, at=values)`;
  if (!observed) return ["# A sample, from other random numbers than the page's", `counts = ${draw}`];
  const shaped = filled(observed).map((row) => (model.ratings ? model.byTree(row) : row));
  const order = model.ratings
    ? `  # noise, signal; from ${model.ratings > 2 ? "rating 1 up" : "no to yes"}`
    : "";
  return [
    `simulated = ${draw}`,
    "",
    `# The page's table`,
    `counts = ${literal(values.length > 1 ? shaped : shaped[0])}${order}`,
  ];
}

function dataLines({ model, values }) {
  if (!model.ratings) return ["data = dp.from_counts(counts, categories=model.definition.categories)"];
  if (values.length === 1) return ["data = dp.from_counts(noise=counts[0], signal=counts[1])"];
  return [
    'columns = ["correct_rejections", "false_alarms", "misses", "hits"]',
    "data = pd.DataFrame([[*noise, *signal] for noise, signal in counts], columns=columns)",
    `data["condition"] = range(1, ${values.length + 1})`,
  ];
}

const fitArguments = ({ freed, varying, held, equal }) => ({
  formulas: [
    ...(varying.length ? ["* ~ 1"] : []),
    ...freed.map((name) => `${name} ~ 1`),
    ...varying.map((name) => `${name} ~ 0 + C(condition)`),
  ],
  restrict: restrictionTexts({ held, equal }),
});

export function pythonCode(scene) {
  const several = scene.values.length > 1;
  const further = Object.entries(fitArguments(fitPlan(scene))).filter(([, texts]) => texts.length);
  return [
    "import dprime as dp",
    ...(several ? ["import pandas as pd"] : []),
    "",
    ...modelLines(scene),
    ...predictionLines(scene),
    "",
    ...countLines(scene),
    ...giving(
      `loglik = model.density(counts, log=True, at=values)${several ? ".sum()" : ""}`,
      scene.goodness && [scene.goodness.loglik],
    ),
    "",
    ...(scene.fit?.pooled_over.length
      ? ["# For the page's intervals and p, pass the file in place of these sums"]
      : []),
    ...dataLines(scene),
    ...call("fit = dp.fit", [
      "model",
      "data",
      ...further.map(([name, texts]) => `${name}=${literal(texts)}`),
    ]),
    "print(fit)",
  ].join("\n");
}

/** Each line in two parts, so that its comment can be set in a lighter colour. */
const highlightedLine = steady((line) => {
  const [, statement, remark] = line.match(/^((?:[^"#]|"(?:[^"\\]|\\.)*")*)(.*)$/s);
  return h("span", null, statement, h("span", { class: "comment" }, remark), "\n");
});

export const highlighted = (code) => code.split("\n").map((line) => highlightedLine(line));
