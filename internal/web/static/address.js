// Keeps the address and the browser's history in step with the state.
/** @import { Form, Route, State } from "./state.js" */
import { change, currentForm, fitsOfChosenFile, state, watch } from "./state.js";

/**
 * What each entry of the history showed. It holds files, so it lasts only until a reload, and the address alone then
 * gives the route.
 * @type {Map<string, Form & Pick<State, "route" | "opened">>}
 */
const entries = new Map();

/** randomUUID would do, but plain HTTP has it only on loopback. */
export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {Route} route */
export function addressOf(route) {
  switch (route.view) {
    case "start":
      return location.pathname;
    case "job":
      return `#/jobs/${route.id}`;
    case "model":
      return `#${encodeURIComponent(route.id)}`;
    case "comparison":
      return `#/compare/${route.ids.join()}`;
    case "unknown":
      return route.address;
  }
}

/** @param {string} address @returns {Route} */
function routeOf(address) {
  if (address === "") return { view: "start" };
  const [, job] = /^#\/jobs\/([\da-f-]{36})$/.exec(address) ?? [];
  if (job) return { view: "job", id: job };
  const [, ids] = /^#\/compare\/([\da-f-]{36}(?:,[\da-f-]{36})*)$/.exec(address) ?? [];
  if (ids) return { view: "comparison", ids: ids.split(",") };
  try {
    const id = decodeURIComponent(address.slice(1));
    // A browser would resolve . and .. in the path of a call.
    if (!address.startsWith("#/") && id !== "." && id !== "..") return { view: "model", id };
  } catch {
    // A damaged escape names nothing.
  }
  return { view: "unknown", address };
}

/**
 * @param {"pushState" | "replaceState"} method
 * @param {Route} route @param {Partial<State>} changes that go with it
 */
function enter(method, route, changes) {
  const next = { ...currentForm(), opened: state.opened, ...changes, route };
  history[method](randomId(), "", addressOf(route));
  entries.set(history.state, next);
  change(next);
}

/** Shows a route, from which Back returns to the present one. @param {Route} route @param {Partial<State>} changes */
export const go = (route, changes = {}) => enter("pushState", route, changes);

/** Shows a route in place of the present one. @param {Route} route @param {Partial<State>} changes */
export const redirect = (route, changes = {}) => enter("replaceState", route, changes);

/** Shows what the address names: after Back, Forward, a link or a reload. */
export function followAddress() {
  const entry = entries.get(history.state);
  if (entry) return change({ ...entry, route: { ...entry.route } }); // a copy, so that the view is always drawn anew
  const route = routeOf(location.hash);
  const fit = fitsOfChosenFile().find(({ id }) => route.view === "model" && id === route.id);
  if (fit) redirect({ view: "model", id: fit.id, upload: fit.upload }, fit.form);
  else redirect(route);
}

window.onpopstate = followAddress;

// An entry keeps up with edits of its own file's settings, unless it shows a series, which those that made it describe.
watch(["table", "settings", "opened"], () => {
  const entry = entries.get(history.state);
  if (entry && entry.source === state.source && !("upload" in entry.route))
    entries.set(history.state, { ...entry, ...currentForm(), opened: state.opened });
});
