// The controls of the simulated sample.

import { h } from "../dom.js";
import { counted } from "../format.js";
import { trialsOfEach } from "../math/sample.js";
import { setTable } from "../state/data.js";
import { scene } from "../state/prediction.js";
import { MAX_TRIALS } from "../state/settings.js";
import { state, undoable, update } from "../state/store.js";
import { button, flagMessage, numberBox } from "./fields.js";

const useSample = undoable(() => setTable(scene(state).sample));

function setTrials(trials) {
  if (Number.isInteger(trials) && trials >= 2 && trials <= MAX_TRIALS)
    return update({ trials, simulating: true });
  return `N must be a whole number from 2 to ${MAX_TRIALS.toLocaleString("en")}.`;
}

export function simulation({ model, values, simulating, trials, seed, flag }) {
  const kinds = model.trees.length * values.length;
  const each = `${counted(trialsOfEach(trials, kinds), "trial")} of each ${model.ratings ? "class" : "tree"}`;
  return [
    h(
      "div",
      { class: "line" },
      h(
        "label",
        { class: "check" },
        h("input", {
          type: "checkbox",
          checked: simulating,
          onchange: () => update({ simulating: !simulating }),
        }),
        "Simulate",
      ),
      h("label", { for: "trials", class: "pushed" }, "Trials, N"),
      numberBox(flag, "N", String(trials), setTrials, { id: "trials", min: 0, step: 50, title: each }),
    ),
    flagMessage(flag, "N"),
    h(
      "div",
      { class: "line halves" },
      button("New sample", () => update({ simulating: true, seed: seed + (simulating ? 1 : 0) })),
      button("Use as data", useSample, { disabled: !simulating }),
    ),
  ];
}
