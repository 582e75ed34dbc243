// Pasted text: counts for the table, or else the contents of a file.

import { counted } from "../format.js";
import { setCounts, setTable, showModelFor } from "./data.js";
import { openData } from "./files.js";
import { takesConditions } from "./settings.js";
import { state, undoable, update } from "./store.js";
import { COUNT_RULE, countIn, fromTypedOrder, rowsOf, tableOf } from "./tables.js";

const CLASSES = ["noise", "signal"];

/** One kind of separator serves the whole text, so that 1,200 beside tabs or spaces is not taken for two counts. */
function cellsOf(text) {
  const separator = [/\t/, /;/].find((mark) => mark.test(text)) ?? (/\d +\d/.test(text) ? / +/ : / *, *| +/);
  const lines = text.split(/[\r\n/]+/).filter((line) => line.trim());
  return lines.map((line) =>
    line
      .replace(/^ +|[ ,;]+$/g, "")
      .split(separator)
      .map((cell) => cell.trim()),
  );
}

const wordsOf = (cell) => cell.toLowerCase().match(/\p{L}+/gu) ?? [];

/** The class that a usual word for it stands for, as "old" does for the signal. */
const classOf = (word) => CLASSES.find((name) => state.catalogue.classWords[name].includes(word));

/** The row that a label names: one of the model's trees, or else one of the two classes. */
function rowNamed(cell) {
  const label = cell.toLowerCase().replace(/:$/, "");
  const own = state.model.trees.find(({ name }) => name.toLowerCase() === label);
  return own?.name ?? (wordsOf(label).length && classOf(wordsOf(label).join("")));
}

const isNamed = (row) => row.length > 1 && Boolean(rowNamed(row[0]));

/** 1 if a header runs from sure noise to sure signal, −1 if the other way, and 0 if it does not say. */
function directionOf(header) {
  const sideOf = (cell) =>
    wordsOf(cell)
      .filter((word) => word.length > 1)
      .map(classOf)
      .find(Boolean);
  const [first, last] = [sideOf(header[0]), sideOf(header.at(-1))];
  if (first && last && first !== last) return last === "signal" ? 1 : -1;
  const numbers = header.map((cell) => Number(cell.match(/^(?:\p{L}*[ _]?)(-?\d+)$/u)?.[1]));
  return [1, -1].find((step) => numbers.every((number, i) => number === numbers[0] + i * step)) ?? 0;
}

/** The direction of the first of three lines, if it is a header. Plain numbers could as well be counts. */
function headerDirection([head, ...body]) {
  if (body.length !== 2 || isNamed(head)) return 0;
  const hasNames = body.every(isNamed);
  const width = body[0].length - (hasNames ? 1 : 0);
  const mayBeCounts = !hasNames && !wordsOf(head.join()).length && state.model.ratings === 2;
  return width < 2 || head.length < width || mayBeCounts ? 0 : directionOf(head.slice(-width));
}

/** Rows of counts, perhaps each after its name and all below a header; null for text with other words. */
function parseCounts(text) {
  const lines = cellsOf(text);
  if (!lines.length) return null;
  const direction = state.model.ratings ? headerDirection(lines) : 0;
  const rows = direction ? lines.slice(1) : lines;
  const labels = rows.every(isNamed) && rows.map(([first]) => rowNamed(first));
  if (labels && new Set(labels).size < rows.length) return null;
  const cells = rows.map((row) => row.slice(labels ? 1 : 0));
  const odd = cells.flat().find((cell) => countIn(cell) === undefined);
  if (odd !== undefined) {
    if (/\p{L}/u.test(cells.join())) return null;
    throw new Error(`“${odd}” is not a count. ${COUNT_RULE}`);
  }
  const counts = cells.map((row) => (direction < 0 ? row.toReversed() : row).map(countIn));
  return { counts, labels: labels || (direction && CLASSES) };
}

/** Named rows run in the order of the model's categories, whatever order the table shows them in. */
function cellsFor(name, counts) {
  const row = rowsOf(state.model, state.values.length).find((one) => one.name === name);
  if (!row) throw new Error(`This model has no row for ${name} trials.`);
  if (row.places.length !== counts.length)
    throw new Error(`The row ${name} takes ${row.places.length} counts, but ${counts.length} were pasted.`);
  return row.places.toSorted((a, b) => a - b).map((place, i) => [place, counts[i]]);
}

async function pasteNamed(counts, labels) {
  const areClasses = labels.every((label) => CLASSES.includes(label));
  const areEven = counts.every((row) => row.length === counts[0].length);
  if (areClasses && areEven && state.model.ratings) await showModelFor(counts[0].length, 1);
  const changes = labels.flatMap((name, row) => cellsFor(name, counts[row]));
  if (labels.length > 1) setTable(null);
  setCounts(0, ...changes);
}

/** The row that one pasted row is meant for: the one with the cursor, or on its scale the first empty one. */
function rowFor({ length }, cursor) {
  const { model, values } = state;
  const rows = rowsOf(model, values.length);
  const atCursor = rows.find(
    ({ condition, places }) => condition === cursor?.condition && places.includes(cursor.place),
  );
  if (length === values.length * model.categories.length) return null;
  if (atCursor)
    return atCursor.places.length === length || (model.ratings > 2 && length > 2) ? atCursor : null;
  const isEmpty = ({ places }) => places.every((place) => !tableOf(state)?.[0][place]);
  return length === model.ratings && length > 2 ? (rows.find(isEmpty) ?? rows[0]) : null;
}

async function pasteTable(counts) {
  const total = counts.flat().length;
  const areEven = counts.every((row) => row.length === counts[0].length);
  const hadRatings = state.model.ratings > 2;
  if (state.model.ratings && areEven) {
    const isYesNo = takesConditions(state.model) && total % 4 === 0 && [2, 4].includes(counts[0].length);
    if (isYesNo || total === 4) await showModelFor(2, total / 4);
    else if (counts.length === 2) await showModelFor(total / 2, 1);
  }
  const { model, values } = state;
  const rows = rowsOf(model, values.length);
  const wanted = values.length * model.categories.length;
  const fitsRows =
    counts.length === rows.length && rows.every(({ places }, row) => counts[row].length === places.length);
  if (
    total !== wanted ||
    !(fitsRows || counts.length === 1 || (areEven && (model.ratings === 2 || counts[0].length === 1)))
  ) {
    throw new Error(
      `The table takes ${wanted} counts in ${counted(rows.length, "row")}, but ${total} were pasted in ${counted(counts.length, "row")}.`,
    );
  }
  setTable(fromTypedOrder(model, values.length, counts.flat()));
  if (hadRatings && model.ratings === 2)
    update({
      notice:
        "Four counts were read as hits, misses, false alarms and correct rejections. If they are one row " +
        "of ratings, undo this, click in that row and paste again.",
    });
}

async function pasteRow(counts, { name, condition, places }) {
  if (state.model.ratings > 2) await pasteNamed([counts], [name]);
  else setCounts(condition, ...places.map((place, i) => [place, counts[i]]));
}

/** Counts fill the table, and choose its size; other text is read as a file. `cursor` is a cell, if one has it. */
export const paste = undoable(async (text, cursor) => {
  const parsed = parseCounts(text);
  if (!parsed) return openData([{ path: "pasted.txt", file: new Blob([text]) }], state.view);
  const { counts, labels } = parsed;
  const row = counts.length === 1 && rowFor(counts[0], cursor);
  await (labels ? pasteNamed(counts, labels) : row ? pasteRow(counts[0], row) : pasteTable(counts));
  if (state.view !== "model") update({ view: "model" });
});
