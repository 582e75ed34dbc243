// The address and the browser's history. Small changes rewrite the address; an undoable step adds an entry.

import { byId } from "./dom.js";
import { catchUpReading } from "./state/files.js";
import { fromFragment, toFragment } from "./state/link.js";
import { beforeEachStep, reporting, state, subscribe, update } from "./state/store.js";

const ADDRESS_DELAY = 200; // milliseconds; browsers refuse a page that rewrites its address at every step of a drag
const MOST_KEPT = 200;

// An entry's state as it was left, with the files and results that no address holds.
const kept = new Map();
let entry = { depth: -1 };
let beforeStep = null; // until the step changes something
let timer;

const nextEntry = () => ({ id: Math.random(), depth: entry.depth + 1 });

function moveTo(next, leftState) {
  kept.delete(entry.id);
  kept.set(entry.id, leftState);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  [entry, beforeStep] = [next, null];
  byId("undo").disabled = entry.depth === 0;
}

export function writeAddress() {
  clearTimeout(timer);
  history.replaceState(entry, "", toFragment());
  return location.href;
}

function follow(_, changes) {
  if (changes.report) return; // it advances all the time, and is no part of the address
  clearTimeout(timer);
  if (beforeStep && (toFragment() !== beforeStep.fragment || state.file !== beforeStep.state.file)) {
    moveTo(nextEntry(), beforeStep.state);
    history.pushState(entry, "", toFragment());
  } else timer = setTimeout(writeAddress, ADDRESS_DELAY);
}

/** The study's results of now stay if they still apply, so that going back stops no work. */
function restore({ catalogue: _, listing: __, comparison, report, ...earlier }) {
  update({ ...earlier, busy: null, flag: null, notice: null });
  const finished = (result) => (result?.isPending ? null : result);
  update({ comparison: state.comparison ?? finished(comparison), report: state.report ?? finished(report) });
}

async function followLink() {
  const fallback = async (error) => ({
    ...(await fromFragment("")),
    notice: `The link cannot be shown. ${error.message}`,
  });
  const visited = entry;
  const settings = await fromFragment(location.hash).catch(fallback);
  if (entry === visited) update(settings);
}

async function arrive() {
  clearTimeout(timer);
  moveTo(history.state ?? nextEntry(), state);
  history.replaceState(entry, "");
  if (kept.has(entry.id)) restore(kept.get(entry.id));
  else await followLink();
  await catchUpReading();
}

/** Shows what the address says, and from then on keeps it up to date. */
export async function startHistory() {
  await arrive();
  window.onpopstate = reporting(arrive);
  byId("undo").onclick = () => history.back();
  subscribe(follow);
  beforeEachStep(() => {
    writeAddress();
    beforeStep = { state, fragment: toFragment() };
  });
}
