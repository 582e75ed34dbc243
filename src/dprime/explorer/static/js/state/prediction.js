// Everything that the panels draw, computed from the state.

import { rounded } from "../format.js";
import { linspace, rememberLast } from "../math/arrays.js";
import { goodnessOfFit, meanRatings, operatingPoints } from "../math/counts.js";
import { area, rocCurve } from "../math/curves.js";
import { simulate } from "../math/sample.js";
import { isPinStale, pinnedSuitsTable } from "./fitting.js";
import { startingValues } from "./settings.js";
import { hasTrials, tableOf } from "./tables.js";

/** What a model predicts; arrays are by condition. The curve is the first condition's. */
function predict(model, values) {
  const probabilities = values.map((row) => model.probabilities(row));
  return {
    probabilities,
    thresholds: model.thresholds && values.map((row) => model.thresholds(row)),
    means: model.ratings && probabilities.map((row) => meanRatings(model, row)),
    points: probabilities
      .flatMap((row) => operatingPoints(model, row))
      .map((pair) => pair.map((rate) => rate?.value)),
    curve: model.roc && rocCurve(model, values[0]),
  };
}

/** Free thresholds start where the default type's prior means put them. */
const startsAtPriorMeans = ({ parameters, placing, hasThresholdSliders }) =>
  parameters.every(
    (parameter, index) => parameter.startsAtPriorMean || (hasThresholdSliders && placing.includes(index)),
  );

const atStart = rememberLast((model, conditions) => ({
  ...predict(model, startingValues(model, conditions)),
  name: conditions === 1 && startsAtPriorMeans(model) ? "prior means" : "starting values",
}));
const whenPinned = rememberLast((pinned) => pinned && { ...pinned, ...predict(pinned.model, pinned.values) });

/** The equal-variance detection model's curve through a threshold model's middle point. */
function rivalCurve({ rival, model, z }, points) {
  if (model.ratings !== 2 || model.densities || !model.roc) return null;
  const [falseAlarms, hits] = points[(points.length - 1) >> 1];
  const d = z(hits) - z(falseAlarms);
  const values = rival.parameters.map(({ name }, index) => (name === "d" ? d : rival.start[index]));
  return Number.isFinite(d) ? { d, curve: rocCurve(rival, values) } : null;
}

const USUAL_REACH = [-4, 5];
const SURVEYED = linspace([-12, 20], 161);
export const AXIS_MARGIN = 0.3;

/** Where thresholds can be placed: the usual range, widened to hold both distributions. */
function reachOf(model, values) {
  if (!model.densities) return USUAL_REACH;
  const heights = model.densities(values, SURVEYED);
  const peaks = heights.map((curve) => Math.max(...curve));
  const visible = SURVEYED.filter((_, i) => heights.some((curve, side) => curve[i] > peaks[side] * 0.05));
  return [
    Math.min(USUAL_REACH[0], rounded((visible[0] ?? 0) + AXIS_MARGIN)),
    Math.max(USUAL_REACH[1], rounded((visible.at(-1) ?? 0) - AXIS_MARGIN)),
  ];
}

export function scene(state) {
  const { model, values } = state;
  const now = predict(model, values);
  const table = tableOf(state);
  const observed = hasTrials(table) ? table : null;
  const pinned = whenPinned(state.pinned);
  const describesTable = pinned && pinnedSuitsTable(state) && !isPinStale(pinned, table);
  return {
    ...state,
    ...now,
    area: model.roc && area(model, values[0]),
    reach: reachOf(model, values[0]),
    table,
    observed,
    goodness: observed && goodnessOfFit(model, observed, now.probabilities),
    reference: atStart(model, values.length),
    sample: state.simulating ? simulate(model, now.probabilities, state.trials, state.seed) : null,
    pinned: pinned && {
      ...pinned,
      goodness: observed && describesTable && goodnessOfFit(model, observed, pinned.probabilities),
    },
    rivalCurve: rivalCurve(state, now.points),
  };
}
