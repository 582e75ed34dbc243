// The keywords of the library's reader, as fields filled from the file's own columns and values.

import { h } from "../dom.js";
import { field, keyOf, menu } from "../controls/fields.js";
import { changeStudy } from "../state/files.js";
import { state } from "../state/store.js";

// `column` offers the columns and these further choices; `valuesOf` the values of another option's column.
export const OPTIONS = {
  stimulus: { label: "Stimulus column", column: [], resets: ["signal", "noise"] },
  signal: { label: "Signal trials", valuesOf: "stimulus" },
  noise: { label: "Noise trials", valuesOf: "stimulus" },
  response: { label: "Answer column", column: [], resets: ["yes", "scale"] },
  yes: { label: "Answer for “signal”", valuesOf: "response" },
  scale: { label: "Ratings, sure noise first", valuesOf: "response", isOrder: true },
  confidence: { label: "Confidence column", column: [[false, "none"]], resets: ["confidence_scale", "bins"] },
  confidence_scale: { label: "Confidence, least sure first", valuesOf: "confidence", isOrder: true },
  participant: {
    label: "Participants",
    column: [
      ["file", "one for each file"],
      ["folder", "one for each folder"],
      ["row", "one for each row"],
      [false, "all one person"],
    ],
  },
  item: { label: "Items", column: [[false, "none"]] },
  accuracy: { label: "Column of right and wrong", column: [] },
  count: { label: "Column of counts", column: [[false, "none: each row is one trial"]] },
  bins: { label: "A slider’s bins", example: "their number, or cuts such as 33,67" },
  outcomes: {
    label: "Names for hits, misses, false alarms and correct rejections",
    example: "such as H,M,FA,CR",
  },
  where: { label: "Keep only rows with", example: "such as phase=test or rt>0.2, one a line", adds: true },
  missing: { label: "Leave out rows with", example: 'such as 99, or "" for blanks, one a line', adds: true },
  header: { label: "Row of the columns’ names", example: "such as 3" },
  sheet: { label: "Sheet of a workbook", example: "its name, or all" },
  separator: { label: "Separator", example: "a character, tab or space" },
  encoding: { label: "Encoding", example: "such as shift_jis" },
  skip_empty: { label: "Leave out files that hold no trials", isFlag: true },
  keep_practice: { label: "Use rows that look like practice", isFlag: true },
};

const listOf = (value) => [value].flat();

const valueText = (value) =>
  listOf(value)
    .map((one) => (one === "" ? "blank" : one))
    .join(", ");

/** What an option's value is called in its menu. */
export const valueLabel = (name, value) =>
  OPTIONS[name].column?.find(([special]) => special === value)?.[1] ?? valueText(value);

/** The reading with these options, of which some add to what is given. */
export function extended(reading, options) {
  const added = ([name, value]) => [name, OPTIONS[name].adds ? [...(reading[name] ?? []), ...value] : value];
  return { ...reading, ...Object.fromEntries(Object.entries(options).map(added)) };
}

/** Null leaves the option to the reader. */
function setOption(name, value) {
  const dropped = [name, ...(OPTIONS[name].resets ?? [])];
  const others = Object.entries(state.study.reading).filter(([other]) => !dropped.includes(other));
  changeStudy({ reading: Object.fromEntries(value === null ? others : [...others, [name, value]]) });
}

function choicesFor({ column, valuesOf, isOrder }, { file, study }) {
  if (column) return file.columns.length ? [...file.columns.map(({ name }) => [name, name]), ...column] : [];
  const named = study.reading[valuesOf] ?? file.study?.found[valuesOf];
  const values = file.columns.find(({ name }) => name === named)?.values ?? [];
  const filled = values.filter(Boolean);
  const offered = isOrder ? filled.length > 1 && [filled, filled.toReversed()] : values;
  return (offered || []).map((value) => [value, valueText(value)]);
}

function menuFor(id, name, from) {
  const given = from.study.reading[name] ?? null;
  const choices = choicesFor(OPTIONS[name], from);
  if (!choices.length) return null;
  const found = given === null && (from.file.study?.found[name] ?? from.file.study?.labels[name]);
  const isAbsent = given === null && from.file.study && OPTIONS[name].column;
  const isListed = given === null || choices.some(([value]) => keyOf(value) === keyOf(given));
  const all = [
    [null, found ? `${found} (found)` : isAbsent ? "none found" : "automatic"],
    ...choices,
    ...(isListed ? [] : [[given, valueText(given)]]),
  ];
  return menu({ id }, all, given, (value) => setOption(name, value));
}

function boxFor(id, name, { study }) {
  const { example, adds, isFlag } = OPTIONS[name];
  const given = study.reading[name];
  if (isFlag) {
    const onchange = ({ target }) => setOption(name, target.checked || null);
    return h("input", { id, type: "checkbox", checked: Boolean(given), onchange });
  }
  const onchange = ({ target }) => {
    const lines = target.value.split("\n").map((line) => line.trim());
    const values = lines.filter(Boolean).map((line) => (line === '""' ? "" : line));
    setOption(name, values.length ? (adds ? values : values[0]) : null);
  };
  const shared = { id, placeholder: example ?? "one, or several with commas", onchange };
  const texts = listOf(given || []).map((text) => text || '""');
  return adds
    ? h("textarea", { ...shared, rows: 2, value: texts.join("\n") })
    : h("input", { ...shared, type: "text", autocomplete: "off", value: texts.join(",") });
}

/** An option's menu; nothing where the file offers no choices for it. */
export function optionMenu(name, from) {
  const control = menuFor(`reading-${name}`, name, from);
  return control && field(`reading-${name}`, OPTIONS[name].label, control);
}

export const optionBox = (name, from) =>
  field(`typed-${name}`, OPTIONS[name].label, boxFor(`typed-${name}`, name, from));

/** The library spells options as the command line does. Here they go by their fields' labels. */
export const withLabels = (message) =>
  message.replace(/(?<![\w-])--(no-)?([a-z-]+)/g, (flag, isOff, name) => {
    const option = OPTIONS[name.replaceAll("-", "_")];
    return option?.label ? `“${option.label}”${isOff ? " none" : ""}` : flag;
  });

/** Adds to `where` from the file's own values. */
export function rowFilter({ file, study }) {
  const filters = file.columns.flatMap(({ name, values }) =>
    values.length > 1 && values.length <= 12 ? values.filter(Boolean).map((value) => `${name}=${value}`) : [],
  );
  const given = study.reading.where ?? null;
  const choices = [
    [null, "all"],
    ...(given ? [[given, valueText(given)]] : []),
    ...filters
      .filter((text) => !given?.includes(text))
      .map((text) => [[...(given ?? []), text], given ? `and ${text}` : text]),
  ];
  const control = menu({ id: "reading-where" }, choices, given, (where) => setOption("where", where));
  return choices.length > 1 && field("reading-where", "Rows to use", control);
}
