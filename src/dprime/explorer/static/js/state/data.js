// The table of counts: typing into it, choosing a model that describes it, and stepping through a file's groups.

import { counted } from "../format.js";
import { loadModel } from "../math/model.js";
import { FITTING, fitModel, refitPinned } from "./fitting.js";
import { NoAnswer } from "./server.js";
import { MAX_CONDITIONS, pageNamed, showModel, startingOptions, takesConditions } from "./settings.js";
import { state, undoable, update } from "./store.js";
import { emptyTable, showsReading, tableOf, withTable } from "./tables.js";

/** Puts other counts in the table. They are no longer a file's, but the file can be returned to. */
export const setTable = (table) => update({ tables: withTable(state, table), group: null, notice: null });

export const clearData = undoable(() =>
  update({ tables: withTable(state, null), group: null, file: null, study: null, notice: null }),
);

/** Corrects cells, given as [place, count]. The table remains its group's. */
export function setCounts(condition, ...changes) {
  const table = tableOf(state) ?? emptyTable(state);
  const row = changes.reduce((counts, [place, count]) => counts.with(place, count), table[condition]);
  update({ tables: withTable(state, table.with(condition, row)), notice: null });
}

/** The page's model on a scale of so many ratings; null if it has no such form. */
export async function modelOnScale(page, options, ratings) {
  const hasScale = page.options.some(({ name }) => name === "n_ratings");
  const model = await loadModel(page, hasScale ? { ...options, n_ratings: ratings } : options).catch(
    (error) => (error instanceof NoAnswer ? Promise.reject(error) : null),
  );
  return model?.ratings === ratings ? model : null;
}

/** Shows a model that describes such a table: this page's if it can, or else the first that can. */
export async function showModelFor(ratings, conditions) {
  const { model, values, catalogue } = state;
  if (conditions > MAX_CONDITIONS) throw new Error(`The explorer takes up to ${MAX_CONDITIONS} conditions.`);
  if (model.ratings === ratings && values.length === conditions) return;
  for (const page of [model.page, ...catalogue.tabs.map(pageNamed)]) {
    const own = page === model.page ? model.options : startingOptions(page);
    const found = await modelOnScale(page, own, ratings);
    if (found && (conditions === 1 || takesConditions(found)))
      return showModel(page, found.options, conditions, true);
  }
  throw new Error(
    `No model here takes ${counted(ratings, "rating")}${conditions > 1 ? ` in ${conditions} conditions` : ""}.`,
  );
}

function showModelOf({ ratings, conditions, page: id, options }) {
  if (ratings) return showModelFor(ratings, conditions.length);
  return showModel(pageNamed(id), { ...startingOptions(pageNamed(id)), ...options }, 1, true);
}

export async function showGroup(group) {
  const { reading } = state.file;
  if (!showsReading(state)) await showModelOf(reading);
  if (showsReading(state)) update({ tables: withTable(state, reading.tables[group].counts), group });
}

/** What was fitted to the last group is fitted to this one. */
export const stepTo = undoable(async (group) => {
  const refits = Boolean(state.fit) || state.busy === FITTING;
  await showGroup(group);
  await (refits ? fitModel() : refitPinned());
});
