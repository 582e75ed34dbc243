// Counts are kept by the shape of their table, so they stay in view for every model that can describe them.

import { sum } from "../math/arrays.js";

const MAX_COUNT = 1e9;

export const COUNT_RULE = `A count is a whole number up to ${MAX_COUNT.toLocaleString("en")}, in digits alone.`;

/** Null for a blank, and undefined for anything else that is no count: 1.200 could be one or twelve hundred. */
export function countIn(text) {
  if (!text.trim()) return null;
  return /^\s*\d+(\.0)?\s*$/.test(text) && Number(text) <= MAX_COUNT ? Number(text) : undefined;
}

const shapeOf = ({ ratings, categories }, conditions) => JSON.stringify([ratings ?? categories, conditions]);

/** The table for the model in view: the user's, the page's example, or null. Empty cells are null.
 * A cell that was typed wrongly holds its text, so that no other number can pass for it. */
export function tableOf({ model, values, tables }) {
  const shape = shapeOf(model, values.length);
  if (tables.has(shape)) return tables.get(shape);
  return values.length === 1 ? model.page.example : null;
}

export const withTable = ({ model, values, tables }, table) =>
  new Map(tables).set(shapeOf(model, values.length), table);

/** Whether the model in view describes the file's tables. */
export const showsReading = ({ model, values, file }) =>
  Boolean(file?.reading) &&
  shapeOf(model, values.length) === shapeOf(file.reading, file.reading.conditions.length);

/** The file's table that the counts in view came from, if they did. */
export const groupInView = (from) => (showsReading(from) && from.file.reading.tables[from.group]) || null;

export const isEdited = (group, table) => String(table) !== String(group.counts);

export const emptyTable = ({ model, values }) => values.map(() => model.categories.map(() => null));

export const isMistyped = (cell) => typeof cell === "string";

export function hasTrials(table) {
  const cells = table?.flat() ?? [];
  return !cells.some(isMistyped) && sum(cells) > 0;
}

/** The table's rows as they are read and typed. Yes/no counts keep their customary order, hits first. */
export function rowsOf(model, conditions) {
  const places = model.byTree(model.categories.map((_, index) => index));
  const rows = model.trees.map(({ name }, tree) => ({ name, places: places[tree] }));
  if (model.ratings === 2) rows.reverse().forEach((row) => row.places.reverse());
  return Array.from({ length: conditions }, (_, condition) =>
    rows.map((row) => ({ ...row, condition })),
  ).flat();
}

export const inTypedOrder = (model, table) =>
  rowsOf(model, table.length).flatMap(({ condition, places }) =>
    places.map((place) => table[condition][place]),
  );

export function fromTypedOrder(model, conditions, numbers) {
  const table = Array.from({ length: conditions }, () => []);
  let next = 0;
  for (const { condition, places } of rowsOf(model, conditions)) {
    for (const place of places) table[condition][place] = numbers[next++];
  }
  return table;
}

export const filled = (table) => table.map((row) => row.map((count) => count ?? 0));
