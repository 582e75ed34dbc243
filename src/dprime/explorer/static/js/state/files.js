// Opening files of data and of models, and having the server read the data as the study's settings say.

import { counted } from "../format.js";
import { modelOnScale, showGroup } from "./data.js";
import { post, withData } from "./server.js";
import { pageNamed, showModel, startingOptions } from "./settings.js";
import { reporting, state, undoable, update } from "./store.js";
import { showsReading, tableOf, withTable } from "./tables.js";

export const READING = "Reading…";
export const BLANK_STUDY = { name: "", reading: {}, by: [], bias_by: [], strength_by: [], pool: false };

let latestReading = 0;
let filesOpened = 0;

/** The file with the server's account of it; null if another reading has been asked for since. */
async function read({ id, uploads }, settings) {
  const number = ++latestReading;
  update({ busy: READING });
  const account = await post("api/read", withData(uploads, settings));
  if (number !== latestReading) return null;
  update({ busy: null });
  return { id, uploads, settings, ...account };
}

/** Shows a reading, at the same group as before if there still is one. A failed one leaves the counts. */
async function show(file) {
  const label = file.id === state.file?.id && state.file.reading?.tables[state.group]?.label;
  update({ file, study: file.settings, group: null });
  if (file.reading)
    await showGroup(
      Math.max(
        0,
        file.reading.tables.findIndex((one) => one.label === label),
      ),
    );
}

/** Whether the study's menus have something to offer, which they have not for a file that is no table. */
const needsChoices = ({ reading, questions, columns }) => !reading && questions.length + columns.length > 0;

export const changeStudy = undoable(async (changes) => {
  update({ study: { ...state.study, ...changes }, notice: null });
  const file = await read(state.file, state.study).catch((error) => {
    update({ study: state.file.settings });
    throw error;
  });
  if (file) await show(file);
});

/** After a move in the history, whose entry may hold other settings than the file was read with. */
export async function catchUpReading() {
  latestReading++;
  if (!state.file || JSON.stringify(state.study) === JSON.stringify(state.file.settings)) return;
  const file = await read(state.file, state.study);
  if (file) update({ file });
}

/** The data that the server was started with. A link's view stays as it is. */
export const openStartingData = reporting(async (hasLink) => {
  const given = { ...BLANK_STUDY, ...state.catalogue.server.data };
  const isLinked = state.study?.name === given.name;
  const file = await read({ id: 0, uploads: [] }, isLinked ? state.study : given);
  if (!file) return;
  if (!hasLink || (!tableOf(state) && showsReading({ ...state, file }))) await show(file);
  else update({ file, study: file.settings, group: isLinked ? state.group : null });
  if (!hasLink && !file.reading) update({ view: "study" });
});

function nameOf(uploads) {
  const outermost = new Set(uploads.map(({ path }) => path.split("/")[0]));
  return outermost.size > 1 ? counted(uploads.length, "file") : [...outermost][0];
}

function checkUploads(uploads) {
  const { server } = state.catalogue;
  if (!server)
    throw new Error(
      "This copy of the explorer cannot read files. Paste counts as numbers, or run: dprime explore",
    );
  if (!uploads.length) throw new Error("That folder holds no files.");
  if (uploads.reduce((total, { file }) => total + file.size, 0) > server.maxUpload) {
    throw new Error(
      `Uploads are limited to ${server.maxUpload / 1e6} MB. For larger data run: dprime explore FILE`,
    );
  }
}

/** `view` is the one to show if the data can be read. */
export async function openData(chosen, view) {
  checkUploads(chosen);
  // Copies, because a browser refuses to send a file that has been saved since it was chosen.
  const uploads = [];
  for (const { path, file } of chosen) uploads.push({ path, file: new Blob([await file.arrayBuffer()]) });
  update({ notice: null });
  // After a reload the address still has the settings, but the browser no longer has the files.
  const name = nameOf(uploads);
  const isAwaited = !state.file && state.study?.name === name;
  const file = await read({ id: ++filesOpened, uploads }, isAwaited ? state.study : { ...BLANK_STUDY, name });
  if (!file) return;
  await show(file);
  if (file.reading || needsChoices(file)) update({ view: file.reading ? view : "study" });
}

async function addModel({ path, file }) {
  const page = await post(`api/model?${new URLSearchParams({ name: path })}`, file);
  if (!pageNamed(page.id))
    update({ catalogue: { ...state.catalogue, pages: [...state.catalogue.pages, page] } });
  return page.id;
}

/** `uploads` are { path, file }. A model file in a folder is not opened: it may be one of many. */
export const openFiles = undoable(async (uploads) => {
  checkUploads(uploads);
  const isModel = ({ path }) =>
    !path.includes("/") && state.catalogue.server.modelFiles.some((end) => path.toLowerCase().endsWith(end));
  for (const upload of uploads.filter(isModel)) await showPage(await addModel(upload));
  const data = uploads.filter((upload) => !isModel(upload));
  if (data.length) await openData(data, "study");
});

/** Shows a model's page, on the scale of the data in view if it has that scale. */
export async function showPage(id, chosen = {}) {
  const page = pageNamed(id);
  const { model, values } = state;
  const table = tableOf(state);
  const isComparing = Boolean(state.pinned) || (Boolean(table) && table !== model.page.example);
  const options = { ...startingOptions(page), ...chosen };
  const onScale = isComparing && model.ratings && (await modelOnScale(page, options, model.ratings));
  if (isComparing) update({ tables: withTable(state, table) });
  await showModel(page, onScale ? onScale.options : options, isComparing ? values.length : 1, false);
  update({ view: "model" });
  // Ratings are read alike for every model; other categories are each model's own.
  const readsAlike = state.model.ratings && state.file?.reading?.ratings;
  if (!state.file || showsReading(state) || readsAlike) return;
  const file = await read(state.file, state.study);
  if (file?.problem && state.file.reading) update({ notice: file.problem });
  else if (file) await show(file);
}

export const showView = undoable((view) => update({ view }));

export const openPage = (id) => (id === state.model.page.id ? showView("model") : undoable(showPage)(id));
