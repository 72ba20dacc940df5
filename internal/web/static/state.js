// The page's one state. Actions change it, and the address, the form and the main view are drawn from it.
/** @import { Job, Model, StoredModel, Table, Upload } from "./types.js" */

/**
 * What the main view shows. The address names all of a route but its files.
 * @typedef {{view: "start"}} StartRoute
 * @typedef {{view: "job", id: string}} JobRoute
 * @typedef {{view: "model", id: string, upload?: Upload}} ModelRoute the id may be a name
 * @typedef {{view: "comparison", ids: string[], upload?: Upload}} ComparisonRoute
 * @typedef {{view: "unknown", address: string}} UnknownRoute
 * @typedef {StartRoute | JobRoute | ModelRoute | ComparisonRoute | UnknownRoute} Route
 */

/**
 * A fit that this tab has started.
 * @typedef {object} Submission
 * @property {string} jobId
 * @property {Upload} upload the file, and how it was read
 * @property {Record<string, string>} fields the rest of the fit's query
 * @property {Form} form as it was then
 */
/** One that has succeeded, with its model's id. @typedef {Submission & {id: string}} Fit */
/** @typedef {Pick<State, "source" | "table" | "settings">} Form */

/** What the form says, by the names of its controls. @typedef {Record<string, string>} Settings */

/**
 * Each part is replaced and never altered, so that Back can restore the file, its table and the settings.
 * @typedef {object} State
 * @property {string} key the secret that calls carry, or empty
 * @property {boolean} keyWanted whether the service has asked for one
 * @property {{file: File, type: string} | undefined} source the chosen file
 * @property {Table | undefined} table what the service found in that file, if it could read it
 * @property {Settings} settings
 * @property {Fit[]} fits of every file, from the oldest
 * @property {Submission[]} submissions that have not been seen to succeed
 * @property {Job[]} running the key's jobs that have not ended, whoever started them
 * @property {{models: StoredModel[], cursor?: string, note?: string}} stored what the list shows, or why it is empty
 * @property {{id: string, model: Model} | undefined} opened the model that the chosen file can be given to
 * @property {Route} route
 */

/** @type {Readonly<State>} */
export const state = {
  key: "",
  keyWanted: false,
  source: undefined,
  table: undefined,
  settings: {},
  fits: [],
  submissions: [],
  running: [],
  stored: { models: [] },
  opened: undefined,
  route: { view: "start" },
};

/** @type {{parts: (keyof State)[], draw: () => unknown}[]} */
const watchers = [];

/** Calls a function after each change to any of some parts. @param {(keyof State)[]} parts @param {() => unknown} draw */
export function watch(parts, draw) {
  watchers.push({ parts, draw });
}

/** @param {Partial<State>} changes */
export function change(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  const due = watchers.filter(({ parts }) => parts.some((part) => state[part] !== before[part]));
  for (const { draw } of due) draw();
}

/** @returns {Form} */
export const currentForm = () => ({ source: state.source, table: state.table, settings: state.settings });

export const fitsOfChosenFile = () => state.fits.filter(({ upload }) => upload.file === state.source?.file);

/** Where the tab keeps the key, which /docs shares. */
export const KEY_ITEM = "hmmd-key";
