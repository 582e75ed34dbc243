// A model in the browser: the library's definition, fetched when first needed and compiled.
//
// `values` always lists every parameter's value, in the order of `model.parameters`.

import { request } from "../state/server.js";
import { clamp } from "./arrays.js";
import { withThresholds } from "./placement.js";
import { compile, compileCurve } from "./program.js";

const bundles = new Map();

/** An option's place in the name of a bundle or variant. A size stands for itself. */
const token = (option, value) => (option.limits ? value : option.choices.indexOf(value));

function nameOf(page, options, isInner) {
  const named = page.options.filter((option) => option.inner === isInner);
  return ["v", ...named.map((option) => token(option, options[option.name]))].join("-");
}

async function fetchBundle(path) {
  if (!bundles.has(path)) {
    const response = await request(path);
    if (!response.ok) throw new Error("This site does not hold the model with these settings.");
    bundles.set(path, await new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return bundles.get(path);
}

/** Throws the library's own message where the options do not go together. */
export async function loadModel(page, options) {
  const beyond = page.options.find(
    ({ name, limits }) => limits && clamp(options[name], limits) !== options[name],
  );
  if (beyond) throw new Error(`The explorer takes ${beyond.name} from ${beyond.limits.join(" to ")}.`);
  const bundle = await fetchBundle(`models/${page.id}/${nameOf(page, options, false)}.bin`);
  const variant = bundle.variants[nameOf(page, options, true)];
  if (variant.error) throw new Error(variant.error);
  const refusal = (name, value) => bundle.variants[nameOf(page, { ...options, [name]: value }, true)]?.error;
  return { ...build(bundle, variant), page, options, refusal };
}

function build(bundle, variant) {
  const parameters = variant.parameters.map((index) => bundle.parameters[index]);
  const names = parameters.map((parameter) => parameter.name);
  const program = (outputs) => (outputs?.length ? compile(bundle, outputs, names) : null);
  const curve = (outputs, along) => (outputs.length ? compileCurve(bundle, outputs, names, along) : null);
  const trees = variant.trees.map((index) => bundle.trees[index]);
  let taken = 0;
  const slices = trees.map(({ categories }) => [taken, (taken += categories.length)]);
  const model = {
    parameters,
    trees,
    categories: trees.flatMap((tree) => tree.categories),
    ratings: variant.ratings,
    idleOptions: bundle.idleOptions,
    placing: variant.placing,
    derivedNames: variant.derivedNames,
    byTree: (row) => slices.map((slice) => row.slice(...slice)),
    probabilities: program(variant.probabilities),
    thresholds: program(variant.thresholds),
    derived: program(variant.derived),
    densities: curve(variant.densities, "evidence#"),
    roc: curve(variant.roc, "sweep#"),
    forks: variant.forks,
    stepLabels: variant.stepLabels,
    steps: program(variant.steps),
  };
  const start = parameters.map((parameter) => parameter.start);
  const placed = variant.startingThresholds && withThresholds(model, start, variant.startingThresholds);
  return { ...model, start: placed ?? start, hasThresholdSliders: Boolean(placed) };
}
