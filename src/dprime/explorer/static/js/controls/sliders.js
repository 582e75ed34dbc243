// A slider and a number box for each parameter or threshold, with its interval after a fit.

import { h } from "../dom.js";
import { fixed, rounded, subscript } from "../format.js";
import { clamp } from "../math/arrays.js";
import { withThresholds } from "../math/placement.js";
import { estimateName } from "../state/fitting.js";
import {
  canBeFixed,
  indexOf,
  leaderOf,
  moveThreshold,
  objection,
  setParameters,
  toggleFixed,
} from "../state/settings.js";
import { update } from "../state/store.js";
import { flagMessage, numberBox } from "./fields.js";

function parameterSliders(scene, parameter, index) {
  const { name, meaning, slider, isLogScale, mapsResponses } = parameter;
  const own = mapsResponses ? scene.values : [scene.values[0]];
  const leader = leaderOf(scene, name);
  return own.map((row, condition) => {
    const slide = (value) => setParameters(condition, [leader ? indexOf(scene.model, leader) : index, value]);
    return {
      name: own.length > 1 ? `${name} ${condition + 1}` : name,
      label: own.length > 1 ? name + subscript(condition + 1) : leader ? `${name} = ${leader}` : name,
      meaning,
      limits: slider,
      isLogScale,
      value: row[index],
      slide,
      type: (value) => objection(parameter, value) ?? slide(value),
      estimate: scene.fit?.estimates[estimateName(parameter, condition, scene.values.length)],
      lock: !leader && canBeFixed(scene, index) && name,
    };
  });
}

function thresholdSliders({ model, values, thresholds: [positions], reach, fit }) {
  const type = (index) => (position) => {
    const [below, above] = [positions[index - 1], positions[index + 1]];
    if (!(Math.abs(position) <= 100)) return `Threshold ${index + 1} must be a number between −100 and 100.`;
    if (position <= below + 1e-9)
      return `Out of order: threshold ${index + 1} must be above ${fixed(below)}.`;
    if (position >= above - 1e-9)
      return `Out of order: threshold ${index + 1} must be below ${fixed(above)}.`;
    const placed = withThresholds(model, values[0], positions.with(index, position));
    return placed ? update({ values: [placed] }) : "The model cannot place a threshold there.";
  };
  return positions.map((value, index) => ({
    name: `threshold ${index + 1}`,
    label: `t${subscript(index + 1)}`,
    meaning: `between ratings ${index + 1} and ${index + 2}`,
    limits: reach,
    value,
    slide: (position) => moveThreshold(0, index, position, reach),
    type: type(index),
    estimate: fit?.threshold_estimates[`threshold${index + 1}`],
  }));
}

const hasInterval = (estimate) => Boolean(estimate) && (estimate.lower !== null || estimate.upper !== null);

const endsOf = ({ lower, upper }) => [lower ?? -Infinity, upper ?? Infinity];

/** What the parameter means, or after a fit its estimate. */
function remark(meaning, estimate) {
  if (!estimate) return h("span", { class: "meaning", title: meaning || null }, meaning);
  const value = estimate.value === null ? "no estimate" : fixed(estimate.value);
  const interval = hasInterval(estimate)
    ? ` [${endsOf(estimate)
        .map((end) => fixed(end))
        .join(", ")}]`
    : "";
  return h(
    "span",
    {
      class: `meaning estimate ${estimate.value === null ? "doubtful" : "good"}`,
      title: `Standard error ${fixed(estimate.se, 3)}`,
    },
    value + interval,
  );
}

function band([from, to]) {
  const place = { x: `${100 * from}%`, width: `${Math.max(1, 100 * (to - from))}%`, height: "100%", rx: 2 };
  return h("svg", { class: "span", "aria-hidden": "true" }, h("rect", place));
}

function lockButton(name, isFixed) {
  const shackle = isFixed ? "M5 7V5a3 3 0 0 1 6 0v2" : "M5 7V4a3 3 0 0 1 5.8-1";
  const attributes = {
    type: "button",
    class: "lock",
    "aria-pressed": String(isFixed),
    "aria-label": `Hold ${name} in a fit`,
    title: isFixed ? `A fit holds ${name} at this value` : `A fit estimates ${name}`,
    onclick: () => toggleFixed(name),
  };
  return h(
    "button",
    attributes,
    h(
      "svg",
      { viewBox: "0 0 16 16", "aria-hidden": "true" },
      h("path", { d: shackle }),
      h("rect", { x: 3, y: 7, width: 10, height: 7, rx: 1.5 }),
    ),
  );
}

function row({ name, label, meaning, limits, isLogScale, value, slide, type, estimate, lock }, index, scene) {
  const onTrack = (number) => (isLogScale ? Math.log(clamp(number, limits)) : clamp(number, limits));
  const [min, max] = limits.map((limit) => rounded(onTrack(limit)));
  const fromTrack = (place) => (isLogScale ? Math.exp(place) : place);
  const id = `value-${index}`;
  return h(
    "div",
    { class: "slider", key: name },
    h("label", { for: id }, label),
    remark(meaning, estimate),
    numberBox(scene.flag, name, String(rounded(value, 3)), type, { id, step: 0.01, "aria-label": name }),
    lock && lockButton(lock, scene.fixed.includes(lock)),
    h(
      "div",
      { class: "track" },
      hasInterval(estimate) &&
        band(endsOf(estimate).map((end) => clamp((onTrack(end) - min) / (max - min), [0, 1]))),
      h("input", {
        type: "range",
        min,
        max,
        step: 0.01,
        value: rounded(onTrack(value)),
        "aria-label": `${name} slider`,
        "aria-valuetext": fixed(value),
        oninput: ({ target }) => slide(rounded(fromTrack(target.valueAsNumber))),
      }),
    ),
    flagMessage(scene.flag, name),
  );
}

export function sliders(scene) {
  const { parameters, placing, hasThresholdSliders, derived, derivedNames } = scene.model;
  const all = [
    ...parameters.flatMap((parameter, index) =>
      hasThresholdSliders && placing.includes(index) ? [] : parameterSliders(scene, parameter, index),
    ),
    ...(hasThresholdSliders ? thresholdSliders(scene) : []),
  ];
  const further = derived?.(scene.values[0]).map(
    (value, index) => `${derivedNames[index]} = ${fixed(value)}`,
  );
  return [
    ...all.map((slider, index) => row(slider, index, scene)),
    further && h("p", { class: "hint" }, further.join(", ")),
  ];
}
