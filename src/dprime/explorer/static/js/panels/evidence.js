// The evidence axis: both densities, and thresholds that move by pointer or keys.

import { fixed, rounded, subscript } from "../format.js";
import { clamp, indexOfLargest, linspace, range, rememberLast, sum } from "../math/arrays.js";
import { AXIS_MARGIN } from "../state/prediction.js";
import { moveThreshold } from "../state/settings.js";
import {
  KEYS,
  bottomAxis,
  box,
  group,
  legend,
  line,
  path,
  pointerAt,
  polyline,
  scale,
  stripes,
  text,
} from "./frame.js";
import { h } from "../dom.js";

const STEPS = {
  ArrowLeft: -0.05,
  ArrowDown: -0.05,
  ArrowRight: 0.05,
  ArrowUp: 0.05,
  PageDown: -0.5,
  PageUp: 0.5,
  Home: -Infinity,
  End: Infinity,
};
const REACH = 22; // how near a pointer must come to take hold of a threshold
const GRIP = 18;

let held = null;

const placesBetween = rememberLast((from, to) => linspace([from, to], 181));

function densities({ model, values }, x, base, top) {
  const places = placesBetween(x.from, x.to);
  const heights = model.densities(values[0], places);
  const peaks = heights.map((curve) => Math.max(...curve.filter(Number.isFinite)));
  const y = scale([0, Math.max(0.42, ...peaks)], [base, top]);
  const [noise, signal] = heights.map((curve) => polyline(places, x, (_, i) => y(curve[i])));
  const closed = (outline) => outline && `${outline}V${base}H${x.start}Z`;
  return [
    path("noise-area", closed(noise)),
    h("path", { class: "signal-area", d: closed(signal), fill: "url(#evidence-stripes)" }),
    path("noise-line", noise),
    path("signal-line", signal),
  ];
}

/** Places for the grips: as near their thresholds as they can be without covering each other. */
function gripPlaces(pixels, x) {
  const pitch = Math.min(GRIP + 1, (x.end - x.start) / pixels.length);
  const order = range(pixels.length).sort((a, b) => pixels[a] - pixels[b]);
  const firstOf = (run) => {
    const span = pitch * (run.length - 1);
    return clamp(sum(run.map((i) => pixels[i])) / run.length - span / 2, [x.start, x.end - span]);
  };
  const runs = [];
  for (const index of order) {
    let run = [index];
    while (runs.length && firstOf(runs.at(-1)) + pitch * runs.at(-1).length > firstOf(run))
      run = [...runs.pop(), ...run];
    runs.push(run);
  }
  const places = [];
  runs.forEach((run) => run.forEach((index, k) => (places[index] = Math.round(firstOf(run) + pitch * k))));
  return places;
}

function handle({ condition, index, position, name, label, pixel, reach }, grip, base, top) {
  const onkeydown = (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    moveThreshold(condition, index, rounded(position + STEPS[event.key] / (event.shiftKey ? 5 : 1)), reach);
  };
  const attributes = {
    class: "handle",
    role: "slider",
    tabindex: 0,
    "aria-label": `${name} on the evidence axis`,
    "aria-valuemin": reach[0],
    "aria-valuemax": reach[1],
    "aria-valuenow": rounded(clamp(position, [-99, 99])),
    onkeydown,
  };
  return group(
    attributes,
    box("reach", pixel - 10, top, 20, base - top),
    path("threshold", `M${grip} ${top}L${pixel} ${top + 6}V${base}`),
    h("rect", { class: "grip", x: grip - GRIP / 2, y: top - GRIP, width: GRIP, height: GRIP, rx: 5 }),
    text("grip-label middle", grip, top - 5.5, label),
  );
}

/** Each answer's name, between the thresholds that bound it, where there is room. */
function answers(model, thresholds, x, level) {
  const edges = [x.start, ...thresholds.map((t) => x(clamp(t, [x.from, x.to]))), x.end];
  return range(thresholds.length + 1).map((k) => {
    const middle = clamp((edges[k] + edges[k + 1]) / 2, [
      k ? -Infinity : edges[1] - 34,
      k === thresholds.length ? edges[k] + 34 : Infinity,
    ]);
    const name = model.ratings === 2 ? ["“no”", "“yes”"][k] : k + 1;
    return edges[k + 1] - edges[k] > (k < 9 ? 7 : 15) && text("answer middle", middle, level, name);
  });
}

export function evidence(scene, { width, height }) {
  const { model, values, thresholds, reach } = scene;
  const several = values.length > 1;
  const key = legend(
    [
      [KEYS.noise(), "noise"],
      [KEYS.signal("evidence-stripes"), "signal"],
    ],
    10,
    0,
    width,
  );
  const [top, base] = [key.bottom + 24, height - 38];
  const x = scale([reach[0] - AXIS_MARGIN, reach[1] + AXIS_MARGIN], [10, width - 10]);
  const handles = (thresholds ?? []).flatMap((positions, condition) =>
    positions.map((position, index) => {
      const number = several ? condition + 1 : index + 1;
      const name = model.ratings === 2 ? `criterion${several ? ` ${number}` : ""}` : `threshold ${number}`;
      const label = model.ratings === 2 ? `c${several ? subscript(number) : ""}` : `t${subscript(number)}`;
      return { condition, index, position, name, label, reach, pixel: x(clamp(position, [x.from, x.to])) };
    }),
  );
  const grips = gripPlaces(
    handles.map(({ pixel }) => pixel),
    x,
  );
  return {
    summary: [
      "Evidence distributions",
      ...handles.map(({ name, position }) => `${name} at ${fixed(position)}`),
    ].join(", "),
    attributes: {
      role: "group",
      onpointerdown(event) {
        const pointer = pointerAt(event);
        const distances = handles.map(({ pixel }, i) =>
          Math.abs((pointer.y < top + 3 ? grips[i] : pixel) - pointer.x),
        );
        const nearest = indexOfLargest(distances.map((distance) => -distance));
        if (event.button || !(distances[nearest] <= REACH)) return;
        held = { ...handles[nearest], offset: handles[nearest].pixel - pointer.x, x };
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        event.currentTarget.querySelectorAll(".handle")[nearest].focus({ preventScroll: true });
      },
      onpointermove(event) {
        if (!held) return;
        const position = rounded(held.x.invert(pointerAt(event).x + held.offset));
        moveThreshold(held.condition, held.index, position, held.reach);
      },
      onlostpointercapture(event) {
        if (event.target === event.currentTarget) held = null;
      },
    },
    marks: [
      stripes("evidence-stripes"),
      key.marks,
      group(null, densities(scene, x, base, top + 26)),
      bottomAxis(x, { start: base }, "Evidence"),
      group(null, thresholds && !several && answers(model, thresholds[0], x, top + 20)),
      group(
        null,
        handles.map((threshold, i) => handle(threshold, grips[i], base, top)),
      ),
    ],
  };
}
