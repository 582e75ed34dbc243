// The one state of the page. Whatever changes it goes through `update`, which redraws.

export let state = {
  catalogue: null,
  // The settings, which a link holds:
  view: "model", // or "study"
  model: null,
  values: [], // [condition][parameter]; only parameters that map responses differ between conditions
  fixed: [], // the names of the parameters that a fit leaves where they are
  tied: {}, // for a parameter's name, the name of the one that it equals
  simulating: false,
  trials: 200,
  seed: 1,
  zScale: false,
  pinned: null, // { model, values, fixed, tied }, and `fittedTo` with the counts if it was a fit
  tables: new Map(), // counts, [condition][category], for each shape of table
  study: null, // the data's name, how to read them, and their columns' roles
  group: null, // the file's table that the counts came from
  rivals: [], // none for the usual ones
  hierarchical: true, // or false, or the model to sample
  // What a link leaves out:
  rival: null, // the detection model that a threshold model is drawn beside
  file: null, // { id, uploads, settings }, and the server's account of them
  fit: null,
  comparison: null,
  report: null,
  listing: null, // how the comparison's table of groups is sorted and cut
  busy: null,
  flag: null, // { key, text, message } of a typed value that was not applied
  notice: null,
};

const listeners = [];
const stepListeners = [];
const inputsOf = {};

export const subscribe = (listener) => listeners.push(listener);

export const beforeEachStep = (listener) => stepListeners.push(listener);

/** Declares a result. It holds as `inputs` what the returned function gave, and goes when that changes. */
export const dependsOn = (result, inputs) => (inputsOf[result] = (from) => JSON.stringify(inputs(from)));

export function update(changes) {
  state = { ...state, flag: null, ...changes };
  for (const result in inputsOf) {
    if (state[result] && state[result].inputs !== inputsOf[result](state)) state[result] = null;
  }
  listeners.forEach((listener) => listener(state, changes));
}

/** Wraps an action so that its failure becomes a notice on the page. */
export const reporting =
  (action) =>
  async (...inputs) => {
    try {
      await action(...inputs);
    } catch (error) {
      update({ notice: error.message, busy: null });
    }
  };

/** The same for an action that replaces counts or settings. Undo, and the browser's Back, take it back. */
export const undoable = (action) =>
  reporting((...inputs) => {
    stepListeners.forEach((listener) => listener());
    return action(...inputs);
  });
