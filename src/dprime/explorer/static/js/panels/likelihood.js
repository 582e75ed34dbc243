// The log-likelihood of the table over a model's two free parameters.

import { fixed, rounded } from "../format.js";
import { clamp, rememberLast } from "../math/arrays.js";
import { kernel } from "../math/counts.js";
import { regionAbove, survey } from "../math/surface.js";
import { indexOf, leaderOf, setParameters } from "../state/settings.js";
import {
  bottomAxis,
  box,
  circle,
  group,
  leftAxis,
  legend,
  path,
  pointerAt,
  polyline,
  scale,
  text,
} from "./frame.js";

const DROPS = [64, 32, 16, 8, 3, 1]; // contours, below the maximum; 3 bounds the 95% confidence region
const BUDGET = 2e7; // operations for the grid, which is coarser for a model that integrates

/** The indices of the two parameters, or null where there is no surface to draw. */
export function surfaceAxes(scene) {
  if (!scene.observed || scene.values.length > 1) return null;
  const isFree = (name) => !scene.fixed.includes(name) && !leaderOf(scene, name);
  const free = scene.model.parameters.flatMap(({ name }, index) => (isFree(name) ? [index] : []));
  return free.length === 2 ? free : null;
}

const along = ([lowest, highest], share) => lowest + share * (highest - lowest);

const landscape = rememberLast((model, observed, tied, first, second, othersAsText) => {
  const values = JSON.parse(othersAsText);
  const ties = Object.entries(tied).map((names) => names.map((name) => indexOf(model, name)));
  const { grid, peak } = survey(
    ([x, y]) => {
      values[first] = along(model.parameters[first].slider, x);
      values[second] = along(model.parameters[second].slider, y);
      for (const [follower, leader] of ties) values[follower] = values[leader];
      return kernel(observed, [model.probabilities(values)]);
    },
    Math.round(clamp(Math.sqrt(BUDGET / model.probabilities.cost), [25, 71])),
  );
  return { peak, regions: DROPS.map((drop) => regionAbove(grid, peak.value - drop)) };
});

const contours = rememberLast(({ regions }, left, right, bottom, top) => {
  const [x, y] = [scale([0, 1], [left, right]), scale([0, 1], [bottom, top])];
  const [toX, toY] = [(corner) => x(corner[0]), (corner) => y(corner[1])];
  const outline = (polygon) => `${polyline(polygon, toX, toY)}Z`;
  return group(
    null,
    regions.map((polygons) => path("band", polygons.map(outline).join(""))),
  );
});

/** The way to the maximum, if the highest point lies on an edge beyond which the parameter goes on. */
function beyondPlot({ name, slider, bounds }, share) {
  const end = Math.round(share);
  const goesOn = Math.abs(share - end) < 1e-6 && slider[end] !== bounds[end];
  return goesOn ? [`${end ? "higher" : "lower"} ${name}`] : [];
}

const cross = (x, y) => path("maximum", `M${x - 4} ${y - 4}l8 8m0 -8l-8 8`);

export function likelihood(scene, { width, height }) {
  const {
    model,
    observed,
    values: [values],
  } = scene;
  const axes = surfaceAxes(scene);
  const [across, up] = axes.map((index) => model.parameters[index]);
  const others = JSON.stringify(
    values.map((value, i) => (scene.fixed.includes(model.parameters[i].name) ? value : 0)),
  );
  const surface = landscape(model, observed, scene.tied, ...axes, others);
  const best = [across, up].map(({ slider }, axis) => along(slider, surface.peak.point[axis]));
  const key = legend(
    [
      [cross(8, 0), "maximum"],
      [circle("point", 8, 0, 4.5), "sliders"],
    ],
    10,
    0,
    width - 10,
  );
  const [x, y] = [scale(across.slider, [46, width - 14]), scale(up.slider, [height - 56, key.bottom + 12])];
  const beyond = [across, up].flatMap((parameter, axis) => beyondPlot(parameter, surface.peak.point[axis]));
  const caption = beyond.length
    ? `Maximum off the plot, towards ${beyond.join(" and ")}`
    : `Maximum ${fixed(surface.peak.value)} at ${across.name} ${fixed(best[0], 3)}, ${up.name} ${fixed(best[1], 3)}`;
  const follow = (event) => {
    const pointer = pointerAt(event);
    const chosen = [clamp(x.invert(pointer.x), across.slider), clamp(y.invert(pointer.y), up.slider)];
    setParameters(0, ...axes.map((index, axis) => [index, rounded(chosen[axis])]));
  };
  return {
    summary: `Log-likelihood surface, without the multinomial coefficients. ${caption}`,
    attributes: {
      onpointerdown(event) {
        if (event.pointerType === "mouse") event.currentTarget.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => event.buttons === 1 && event.pointerType === "mouse" && follow(event),
      onclick: follow,
    },
    marks: [
      key.marks,
      leftAxis(x, y, up.name),
      bottomAxis(x, y, across.name, { grid: true }),
      contours(surface, x.start, x.end, y.start, y.end),
      box("outline", x.start, y.end, x.end - x.start, y.start - y.end),
      circle("point", x(clamp(values[axes[0]], across.slider)), y(clamp(values[axes[1]], up.slider)), 5),
      !beyond.length && cross(x(best[0]), y(best[1])),
      text("value middle", width / 2, height - 6, caption),
    ],
  };
}
