// The page's one state. Actions change it, and the address, the form and the main view are drawn from it.
/** @import { FitResult, Model, Table, Upload } from "./types.js" */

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
 * A fit that this tab has made.
 * @typedef {object} Fit
 * @property {string} id of its model
 * @property {Model} model
 * @property {FitResult} result
 * @property {Upload} upload the file, and how it was read
 * @property {Record<string, string>} fields the rest of the fit's query
 */

/** What the form says, by the names of its controls. @typedef {Record<string, string>} Settings */

/**
 * Each part is replaced and never altered, so that Back can restore the file, its table and the settings.
 * @typedef {object} State
 * @property {string} key the secret that calls carry, or empty
 * @property {{file: File, type: string} | undefined} source the chosen file
 * @property {Table | undefined} table what the service found in that file, if it could read it
 * @property {Settings} settings
 * @property {Fit[]} fits of every file, from the oldest
 * @property {Route} route
 */

/** @type {Readonly<State>} */
export const state = {
  key: "",
  source: undefined,
  table: undefined,
  settings: {},
  fits: [],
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

export const fitsOfChosenFile = () => state.fits.filter(({ upload }) => upload.file === state.source?.file);
