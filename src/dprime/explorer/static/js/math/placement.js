// From thresholds back to the parameters that place them, by Gauss–Newton on the model's own expressions.

import { clamp, dot, range } from "./arrays.js";

const PUSHING_GAP = 0.05;

/** The thresholds with one of them moved, and any neighbour that it meets pushed along. */
export function pushed(thresholds, index, position, [lowest, highest]) {
  const above = thresholds.length - 1 - index;
  const moved = clamp(position, [lowest + index * PUSHING_GAP, highest - above * PUSHING_GAP]);
  const side = Math.sign(moved - thresholds[index]);
  return thresholds.map((threshold, other) => {
    const nearest = moved + (other - index) * PUSHING_GAP;
    const met = Math.sign(other - index) === side && (threshold - nearest) * side < 0;
    return other === index || met ? nearest : threshold;
  });
}

/** The shortest x with rows·x = targets, by Gram–Schmidt on the rows. */
function shortestSolution(rows, targets) {
  const basis = [];
  rows.forEach((original, index) => {
    let [row, target] = [original, targets[index]];
    for (const earlier of basis) {
      const share = dot(row, earlier.row) / dot(earlier.row, earlier.row);
      row = row.map((value, i) => value - share * earlier.row[i]);
      target -= share * earlier.target;
    }
    if (dot(row, row) > 1e-18) basis.push({ row, target });
  });
  return range(rows[0].length).map((i) =>
    basis.reduce((total, { row, target }) => total + (row[i] * target) / dot(row, row), 0),
  );
}

const isWithin = (value, [lower, upper]) => value >= (lower ?? -Infinity) && value <= (upper ?? Infinity);

/** Values near `start` at which `measure(thresholds)` equals `targets`; null if there are none. */
function solve(model, start, measure, targets) {
  const at = (values) => measure(model.thresholds(values));
  const values = [...start];
  for (let iteration = 0; iteration < 60; iteration++) {
    const current = at(values);
    const residuals = targets.map((target, i) => target - current[i]);
    if (residuals.every((residual) => Math.abs(residual) < 1e-13)) break;
    const nudged = model.placing.map((index) => at(values.with(index, values[index] + 1e-4)));
    const rows = current.map((value, i) => nudged.map((column) => (column[i] - value) / 1e-4));
    shortestSolution(rows, residuals).forEach((step, i) => (values[model.placing[i]] += step));
  }
  const isMet = at(values).every((value, i) => Math.abs(value - targets[i]) < 1e-6);
  return isMet && model.placing.every((i) => isWithin(values[i], model.parameters[i].bounds)) ? values : null;
}

// Every threshold type is nearly linear in these.
const firstAndLogGaps = (thresholds) => thresholds.map((t, i) => (i ? Math.log(t - thresholds[i - 1]) : t));

export function withThresholds(model, values, thresholds) {
  const start = values.map((value, i) => (model.placing.includes(i) ? model.parameters[i].start : value));
  return solve(model, start, firstAndLogGaps, firstAndLogGaps(thresholds));
}

/** Where the type cannot place every threshold freely, the others follow as it requires. */
export function withThresholdMoved(model, values, index, position, reach) {
  const thresholds = model.thresholds(values);
  const isFlexible = model.placing.length >= thresholds.length;
  return (
    (isFlexible && withThresholds(model, values, pushed(thresholds, index, position, reach))) ||
    solve(model, values, (placed) => [placed[index]], [clamp(position, reach)])
  );
}
