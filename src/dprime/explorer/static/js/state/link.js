// The settings as the fragment of the page's address, which browsers send to no server.

import { exact } from "../format.js";
import { range } from "../math/arrays.js";
import { loadModel } from "../math/model.js";
import { withThresholds } from "../math/placement.js";
import { BLANK_STUDY } from "./files.js";
import { isPinStale } from "./fitting.js";
import {
  MAX_CONDITIONS,
  MAX_TRIALS,
  objection,
  pageNamed,
  startingFixed,
  startingOptions,
  startingValues,
  takesConditions,
  withTies,
} from "./settings.js";
import { state } from "./store.js";
import { BLANK_RIVAL } from "./study.js";
import { countIn, fromTypedOrder, inTypedOrder, isMistyped, tableOf, withTable } from "./tables.js";

const MISTYPED = "?";

function modelFields({ model, values, fixed, tied }) {
  const fields = [["model", model.page.id], ...Object.entries(model.options)];
  if (values.length > 1) fields.push(["conditions", values.length]);
  const thresholds = model.hasThresholdSliders && model.thresholds(values[0]);
  // A fit can leave thresholds too close together, or too far out, to be found again from their positions.
  const byPosition =
    thresholds && thresholds.every((t, i) => Math.abs(t) < 20 && !(t - thresholds[i - 1] < 1e-3));
  model.parameters.forEach(({ name, mapsResponses }, index) => {
    if (byPosition && model.placing.includes(index)) return;
    fields.push([`p.${name}`, (mapsResponses ? values : [values[0]]).map((row) => exact(row[index]))]);
  });
  if (byPosition) fields.push(["thresholds", thresholds.map(exact)]);
  if (String(fixed) !== String(startingFixed(model))) fields.push(["fixed", fixed]);
  if (Object.keys(tied).length) fields.push(["equal", Object.entries(tied).map((names) => names.join(":"))]);
  return fields;
}

/** Without the parts that are as in the blank one. */
const brief = (value, blank) =>
  Object.fromEntries(
    Object.entries(value).filter(([key, part]) => JSON.stringify(part) !== JSON.stringify(blank[key])),
  );

function studyFields({ view, study, group, rivals, hierarchical }) {
  return [
    view === "study" && ["view", view],
    study && ["study", JSON.stringify(brief(study, BLANK_STUDY))],
    group !== null && ["group", group],
    rivals.length > 0 && ["rivals", JSON.stringify(rivals.map((rival) => brief(rival, BLANK_RIVAL)))],
    hierarchical !== true && [
      "hierarchical",
      JSON.stringify(hierarchical && brief(hierarchical, BLANK_RIVAL)),
    ],
  ].filter(Boolean);
}

export function toFragment() {
  const { model, simulating, trials, seed, zScale, pinned } = state;
  const fields = [...modelFields(state), ...studyFields(state)];
  const table = tableOf(state);
  if (simulating) fields.push(["trials", trials], ["seed", seed]);
  if (zScale) fields.push(["z", 1]);
  const cells = table ? inTypedOrder(model, table).map((cell) => (isMistyped(cell) ? MISTYPED : cell)) : "";
  if (table !== model.page.example) fields.push(["counts", cells]);
  if (pinned) fields.push(...modelFields(pinned).map(([name, value]) => [`pin.${name}`, value]));
  if (pinned?.fittedTo) fields.push(["pin.fitted", isPinStale(pinned, table) ? 0 : 1]);
  return `#${new URLSearchParams(fields).toString().replaceAll("%2C", ",")}`;
}

/** Reads fields, and notes the name of each that cannot be used. */
function reader(fragment, refused, prefix = "") {
  const fields = new URLSearchParams(fragment.slice(1));
  return (name, parse, otherwise) => {
    if (!fields.has(prefix + name)) return otherwise;
    const value = parse(fields.get(prefix + name)) ?? null;
    if (value === null) refused.push(prefix + name);
    return value ?? otherwise;
  };
}

const numbers = (text) => text.split(",").map((word) => (word.trim() ? Number(word) : null));
const wholeFrom = (lowest, highest) => (text) =>
  /^\d+$/.test(text) && text >= lowest && text <= highest ? Number(text) : null;

async function readModel(read, defaultPage) {
  const page = read("model", pageNamed, defaultPage);
  if (!page) return null;
  const options = startingOptions(page);
  for (const { name, choices, limits } of page.options) {
    const among = (text) => choices.find((choice) => String(choice) === text);
    options[name] = read(name, limits ? wholeFrom(...limits) : among, options[name]);
  }
  const model = await loadModel(page, options);
  const conditions = read("conditions", wholeFrom(1, takesConditions(model) ? MAX_CONDITIONS : 1), 1);
  const values = startingValues(model, conditions);
  model.parameters.forEach((parameter, index) => {
    const length = parameter.mapsResponses ? conditions : 1;
    const isSound = (given) => given.length === length && !given.some((value) => objection(parameter, value));
    const given = read(`p.${parameter.name}`, (text) => (isSound(numbers(text)) ? numbers(text) : null));
    if (given)
      range(conditions).forEach((condition) => (values[condition][index] = given[condition % length]));
  });
  const place = (text) =>
    model.hasThresholdSliders && numbers(text).length === model.thresholds(values[0]).length
      ? withThresholds(model, values[0], numbers(text))
      : null;
  values[0] = read("thresholds", place, values[0]);
  const names = model.parameters.map(({ name }) => name);
  const among = (text) => names.filter((name) => text.split(",").includes(name));
  const pairs = (text) => Object.fromEntries(text.split(",").map((pair) => pair.split(":")));
  const [fixed, tied] = [read("fixed", among, startingFixed(model)), read("equal", pairs, {})];
  return withTies({ model, values, fixed, tied });
}

const fromJson = (parse) => (text) => {
  try {
    return parse(JSON.parse(text));
  } catch {
    return null;
  }
};

/** The blank one, filled with parts of its own kinds. The server checks what they hold. */
function filledIn(blank, given) {
  const isOfItsKind = ([key, part]) => part.constructor === blank[key].constructor;
  if (!Object.entries(given).every(isOfItsKind)) throw new TypeError();
  return { ...blank, ...given };
}

function rivalIn(given) {
  if (!pageNamed(given.model)) throw new TypeError();
  return filledIn(BLANK_RIVAL, given);
}

/** An open file stays, unless the link is about another. */
function readStudy(read) {
  const open = state.file?.settings ?? null;
  const study = read(
    "study",
    fromJson((given) => filledIn(BLANK_STUDY, given)),
    open,
  );
  return {
    view: read("view", (text) => (text === "study" && state.catalogue.server ? text : null), "model"),
    study,
    file: study?.name === open?.name ? state.file : null,
    group: read("group", wholeFrom(0, Infinity), null),
    rivals: read(
      "rivals",
      fromJson((given) => given.map(rivalIn)),
      [],
    ),
    hierarchical: read(
      "hierarchical",
      fromJson((given) => (given === false ? given : rivalIn(given))),
      true,
    ),
  };
}

/** The changes to the state that a fragment asks for. Nothing is left of the counts or settings before. */
export async function fromFragment(fragment) {
  const refused = [];
  const [read, readPin] = [reader(fragment, refused), reader(fragment, refused, "pin.")];
  const shown = { ...(await readModel(read, state.catalogue.pages[0])), tables: new Map() };
  const { model, values } = shown;
  const readTable = (text) => {
    if (!text) return withTable(shown, null);
    const counts = text.split(",").map((word) => (word === MISTYPED ? word : countIn(word)));
    const isSound = counts.length === values.length * model.categories.length && !counts.includes(undefined);
    return isSound ? withTable(shown, fromTypedOrder(model, values.length, counts)) : null;
  };
  shown.tables = read("counts", readTable, shown.tables);
  const pinned = await readModel(readPin, null);
  const fittedTo = readPin(
    "fitted",
    (text) => (text === "1" ? String(tableOf(shown)) : "other counts"),
    null,
  );
  const trials = read("trials", wholeFrom(2, MAX_TRIALS), null);
  const settings = {
    ...shown,
    ...readStudy(read),
    simulating: trials !== null,
    trials: trials ?? state.trials,
    seed: read("seed", wholeFrom(0, 2 ** 32 - 1), 1),
    zScale: read("z", wholeFrom(0, 1), 0) === 1,
    pinned: pinned && { ...pinned, fittedTo },
    fit: null,
  };
  const notice = `These parts of the link cannot be used, and have their starting values: ${refused.join(", ")}.`;
  return { ...settings, notice: refused.length ? notice : null };
}
