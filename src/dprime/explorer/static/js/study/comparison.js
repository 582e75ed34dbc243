// The rivals, side by side, and a sortable table of their fits to each participant.

import { button, field, hint, menu, problem, progressLine, statusMark } from "../controls/fields.js";
import { pageLabel } from "../controls/options.js";
import { h } from "../dom.js";
import { counted, fixed, pValue } from "../format.js";
import { range } from "../math/arrays.js";
import { restrictionTexts } from "../state/fitting.js";
import { pageNamed } from "../state/settings.js";
import {
  changeListing,
  compareRivals,
  openGroup,
  plainRival,
  rivalInView,
  rivalsOf,
  setRivals,
  stopComparison,
} from "../state/study.js";

const MORE_ROWS = 500;
const GRAVITY = ["not_converged", "not_identified", "no_finite_estimate", "boundary", "ok"];

export function rivalLabel(rival) {
  const { name, freed } = pageNamed(rival.model);
  return [
    name,
    ...Object.entries(rival.options).map((option) => option.join(" = ")),
    ...rival.freed.filter((one) => !freed.includes(one)).map((one) => `${one} free`),
    ...restrictionTexts(rival),
  ].join("; ");
}

function rivalChooser(from) {
  const chosen = rivalsOf(from);
  const inView = rivalInView(from);
  const offered = [
    [inView, `As set on its page: ${rivalLabel(inView)}`],
    ...from.catalogue.pages.map((page) => [plainRival(page.id), pageLabel(page)]),
  ].filter(([rival]) => !from.rivals.some((other) => rivalLabel(other) === rivalLabel(rival)));
  const chip = (rival) =>
    button(`${rivalLabel(rival)} ×`, () => setRivals(from.rivals.filter((other) => other !== rival)), {
      "aria-label": `Remove ${rivalLabel(rival)}`,
    });
  const usual = chosen.length ? rivalLabel(chosen[0]) : "The usual rivals that these data can identify";
  return h(
    "div",
    { class: "line rivals" },
    h("div", { class: "line chips" }, from.rivals.length ? from.rivals.map(chip) : h("p", null, usual)),
    menu(
      { id: "add-rival", "aria-label": "Add a rival" },
      [[null, from.rivals.length ? "Add a model…" : "Choose models…"], ...offered],
      null,
      (rival) => rival && setRivals([...from.rivals, rival]),
    ),
    from.comparison?.isPending
      ? button("Stop", stopComparison, { id: "fit-all" })
      : button("Fit all", compareRivals, { id: "fit-all", class: "primary" }),
  );
}

const scrolling = (id, label, head, body) =>
  h(
    "div",
    { class: "results", tabindex: 0, role: "group", "aria-label": label },
    h("table", { id }, h("thead", null, h("tr", null, head)), h("tbody", null, body)),
  );

const oneDecimal = (value) => fixed(value, 1);

function sideBySide({ rivals, groups }) {
  const least = (key) => Math.min(...rivals.map((rival) => rival[key] ?? Infinity));
  const criterion = (key) => (rival) =>
    h(rivals.length > 1 && rival[key] === least(key) ? "mark" : "span", null, oneDecimal(rival[key]));
  const flagged = ({ fits }) => fits.status.filter((status) => status !== "ok").length;
  const columns = [
    ["Parameters", (rival) => rival.n_parameters],
    ["G²", (rival) => fixed(rival.g2)],
    ["df", (rival) => rival.df],
    ["p", (rival) => pValue(rival.p)],
    ["AIC", criterion("aic")],
    ["BIC", criterion("bic")],
    ...(groups.length > 1 && rivals.length > 1
      ? ["aic", "bic"].map((key) => [`Best by ${key.toUpperCase()} in`, (rival) => rival[`${key}_wins`]])
      : []),
    ["Fits with a warning", (rival) => `${flagged(rival)} of ${groups.length}`],
  ];
  return scrolling(
    "rivals",
    "The rivals side by side",
    ["Model", ...columns.map(([name]) => name)].map((name) => h("th", { scope: "col" }, name)),
    rivals.map((rival) =>
      h(
        "tr",
        null,
        h("th", { scope: "row" }, rival.model),
        columns.map(([, cell]) => h("td", null, cell(rival))),
      ),
    ),
  );
}

/** Each is [name, the values to sort by, what a row shows]. */
function groupColumns({ rivals, groups }, place) {
  const { fits, estimates, notes } = rivals[place];
  const numbers = (name, values, format) => [name, values, (row) => format(values[row])];
  const status = (row) => [
    statusMark(fits.status[row]),
    notes[row].length > 0 && h("details", null, h("summary", null, "Why?"), notes[row].join(" ")),
  ];
  const opener = (row) =>
    button(groups[row].label, () => openGroup(groups[row].group, place), { class: "quiet" });
  return [
    ["Group", range(groups.length), opener],
    ["Status", fits.status.map((one) => GRAVITY.indexOf(one)), status],
    ...estimates.map(([name, values]) => numbers(name, values, (value) => fixed(value))),
    numbers("G²", fits.g2, (value) => fixed(value)),
    numbers("df", fits.df, String),
    numbers("p", fits.p, pValue),
    numbers("AIC", fits.aic, oneDecimal),
    numbers("BIC", fits.bic, oneDecimal),
  ];
}

function eachGroup(comparison, { rival, sortedBy, isDescending, rows }) {
  const place = Math.min(rival, comparison.rivals.length - 1);
  const columns = groupColumns(comparison, place);
  const [sortedName, keys] = columns.find(([name]) => name === sortedBy) ?? columns[0];
  const missing = (row) => keys[row] === null;
  const order = range(keys.length).sort(
    (a, b) => missing(a) - missing(b) || (keys[a] - keys[b]) * (isDescending ? -1 : 1),
  );
  const heading = ([name]) =>
    h(
      "th",
      { scope: "col", "aria-sort": name === sortedName && (isDescending ? "descending" : "ascending") },
      button(name, () =>
        changeListing({ sortedBy: name, isDescending: name === sortedName && !isDescending }),
      ),
    );
  const line = (row) =>
    h(
      "tr",
      null,
      columns.map(([, , cell], index) => h(index ? "td" : "th", index ? null : { scope: "row" }, cell(row))),
    );
  const names = comparison.rivals.map(({ model }, index) => [index, model]);
  return [
    h(
      "div",
      { class: "line listing" },
      field(
        "listed-rival",
        "Each fit of",
        menu({ id: "listed-rival" }, names, place, (chosen) => changeListing({ rival: chosen })),
      ),
      hint("Click a heading to sort, and a group to open it on the model’s page."),
    ),
    scrolling("groups", "Each fit", columns.map(heading), order.slice(0, rows).map(line)),
    order.length > rows &&
      button(`Show more of the ${counted(order.length, "group")}`, () =>
        changeListing({ rows: rows + MORE_ROWS }),
      ),
  ];
}

export function comparison(from) {
  const found = from.comparison;
  return [
    rivalChooser(from),
    found?.isPending && progressLine("fitting", found.progress),
    found?.error && problem(found.error),
    found?.rivals && [
      sideBySide(found),
      hint(
        "Each row sums a model’s fits. Lower AIC and BIC are better, and the lowest is marked; ",
        "a small p says that the model misfits. Where χ² does not hold, p is simulated.",
      ),
      found.notes.length > 0 &&
        h(
          "details",
          null,
          h("summary", null, counted(found.notes.length, "note")),
          found.notes.map((note) => hint(note)),
        ),
      eachGroup(found, from.listing),
    ],
  ];
}
