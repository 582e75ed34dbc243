// The whole study: its rivals, their fits to every participant, and the report.

import { showGroup } from "./data.js";
import { showPage } from "./files.js";
import { fitModel, fitPlan } from "./fitting.js";
import { postAndFollow, request, withData } from "./server.js";
import { pageNamed, restrict } from "./settings.js";
import { dependsOn, state, subscribe, undoable, update } from "./store.js";
import { showsReading } from "./tables.js";

export const BLANK_RIVAL = { model: "", options: {}, freed: [], held: {}, equal: {} };
const FIRST_LISTING = { rival: 0, sortedBy: null, isDescending: false, rows: 100 };

export const plainRival = (model) => ({ ...BLANK_RIVAL, model, freed: pageNamed(model).freed });

/** The model in view, with its locks and equalities. */
export function rivalInView(from) {
  const { page, options } = from.model;
  const { varying: _, ...plan } = fitPlan(from);
  const changed = page.options.filter(({ name, start }) => name !== "n_ratings" && options[name] !== start);
  return {
    model: page.id,
    options: Object.fromEntries(changed.map(({ name }) => [name, options[name]])),
    ...plan,
  };
}

/** Those chosen. Without any, the library takes the usual ones, and data that have none take the model in view. */
export const rivalsOf = (from) =>
  from.rivals.length || !from.file?.reading || from.file.reading.usualRivals.length
    ? from.rivals
    : [rivalInView(from)];

/** The usual rivals; once they have been fitted, those that the data identify. */
export function usualRivals({ file, comparison }) {
  const byName = new Map(file.reading.usualRivals);
  const names = comparison?.rivals?.map(({ model }) => model) ?? [...byName.keys()];
  return names.map((name) => ({ ...plainRival(byName.get(name).model), ...byName.get(name) }));
}

export const setRivals = undoable((rivals) => update({ rivals, hierarchical: state.hierarchical !== false }));

export const setHierarchical = undoable((hierarchical) => update({ hierarchical }));

const inputsOf = {
  comparison: dependsOn("comparison", (from) => [from.file?.id, from.study, rivalsOf(from)]),
  report: dependsOn("report", (from) => [from.file?.id, from.study, rivalsOf(from), from.hierarchical]),
};

const underWay = {};

// Work whose result has gone from the state, for whatever reason, is stopped.
subscribe(() => {
  for (const result in underWay) if (state[result]?.stopper !== underWay[result]) underWay[result].abort();
});

/** Shows a result as pending, then as it advances, and at last as what `work` returns or throws. */
async function produce(result, work) {
  underWay[result]?.abort();
  const stopper = (underWay[result] = new AbortController());
  const inputs = inputsOf[result](state);
  const put = (parts) =>
    stopper.signal.aborted || update({ [result]: { inputs, stopper, ...parts }, flag: state.flag });
  put({ isPending: true });
  const form = withData(state.file.uploads, state.study, {
    rivals: rivalsOf(state),
    hierarchical: state.hierarchical,
  });
  const advance = (progress) => put({ isPending: true, progress });
  put(await work(form, stopper.signal, advance).catch((error) => ({ error: error.message })));
}

export function compareRivals() {
  update({ listing: FIRST_LISTING });
  return produce("comparison", (...parts) => postAndFollow("api/compare", ...parts));
}

export const stopComparison = () => update({ comparison: null });

/** The files are fetched at once, so that they can be saved although the server has stopped. */
export const makeReport = () =>
  produce("report", async (form, signal, advance) => {
    const { files, ...made } = await postAndFollow("api/report", form, signal, advance);
    const fetched = async ([name, path]) => [name, await (await request(path)).blob()];
    const blobs = Object.fromEntries(await Promise.all(Object.entries(files).map(fetched)));
    return { ...made, page: files["report.html"], files: blobs };
  });

export const stopReport = () => update({ report: null });

export const changeListing = (changes) => update({ listing: { ...state.listing, ...changes } });

/** Opens a group of the comparison on a rival's page, and fits it there. */
export const openGroup = undoable(async (labels, place) => {
  const rival = rivalsOf(state)[place] ?? usualRivals(state)[place];
  const { tables } = state.file.reading;
  const group = tables.findIndex((table) =>
    Object.entries(labels).every(([column, level]) => table.group[column] === level),
  );
  if (group < 0) throw new Error("The study has too many groups to open each of them.");
  await showGroup(group);
  await showPage(rival.model, rival.options);
  await showGroup(group);
  if (state.model.page.id === rival.model) restrict(rival);
  if (!showsReading(state)) throw new Error("This model’s page cannot draw these data.");
  await fitModel();
});
