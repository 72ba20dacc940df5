// Draws the main view from the route.
/** @import { GroupResult, Model, StoredModel } from "./types.js" */
/** @import { ComparisonRoute, JobRoute, Route } from "./state.js" */
/** @import { Task } from "./task.js" */
import { adviceFor, applyToChosenFile, compareOnFile, readWith } from "./actions.js";
import { addressOf, go, redirect } from "./address.js";
import { follow, getExisting, isNotFound, Refusal, retry } from "./api.js";
import { comparisonCard } from "./comparison.js";
import { describeModel } from "./description.js";
import { button, byId, el, filePicker, heading } from "./dom.js";
import { form } from "./form.js";
import { counted } from "./format.js";
import { cancelJob, noteEnd, submissionOf } from "./jobs.js";
import { askForKey, keyAction } from "./key.js";
import { modelView } from "./opening.js";
import { readyView } from "./report.js";
import { change, state, watch } from "./state.js";
import { announce, CANCELLED, showProgress, taskIn } from "./task.js";
import { problemText } from "./warnings.js";

const view = byId("view", HTMLElement);
const loading = byId("loading", HTMLElement);
const welcome = byId("welcome", HTMLElement);
/** Ends the calls of the view when another takes its place. */
let shown = new AbortController();

/**
 * A view that has only something to say.
 * @param {string} title @param {string | Node} text @param {import("./dom.js").Child[]} actions
 */
const message = (title, text, ...actions) =>
  el(
    "section",
    { className: "welcome message" },
    el("h1", {}, title),
    el("p", {}, text),
    el(
      "div",
      { className: "bar" },
      ...actions,
      button("Go to the start", () => go({ view: "start" }, { opened: undefined })),
    ),
  );

const keyButton = () => keyAction() && button(keyAction(), () => askForKey(), { className: "primary" });
const retryButton = () => button("Try again", draw, { className: "primary" });

/** @param {string} title @param {string} text */
const missing = (title, text) =>
  message(title, state.key ? `${text} If it was made under another key, enter that key.` : text, keyButton());

function startView() {
  const { source, table, opened } = state;
  if (!source || !table) return welcome;
  const ready = readyView(source.file.name, table, readWith, () => form.requestSubmit());
  if (opened) ready.append(el("p", {}, `Or apply the model that was open: ${describeModel(opened.model)}.`));
  return ready;
}

/** @param {JobRoute} route @param {Task} task */
async function jobView({ id }, { signal, show }) {
  const { update, wait } = show("Fitting", { locks: true, cancel: () => cancelJob(id) });
  const job = await retry(() => follow(id, update, signal), wait, signal);
  const submission = submissionOf(id);
  noteEnd(job);
  const { result, groups, error } = job;
  if (groups) return groupsView(groups);
  if (job.status === "cancelled") return message("The fit was cancelled", "It has stopped, and stored no model.");
  if (!result) return message("The model could not be fitted", problemText(error, submission && adviceFor(submission)));
  const fit = state.fits.find(({ jobId }) => jobId === id);
  redirect({ view: "model", id: result.model_id, ...(fit && { upload: fit.upload }) }, fit?.form);
}

/** @param {GroupResult[]} groups */
function groupsView(groups) {
  const entries = groups.map(({ group, model_id: id, error }) =>
    id
      ? el("li", {}, el("a", { href: addressOf({ view: "model", id }) }, group))
      : el("li", {}, `${group}: `, problemText(error && new Refusal(error))),
  );
  const fitted = groups.filter(({ model_id }) => model_id).length;
  const summary = `The fit stored a model for ${fitted} of ${counted(groups.length, "group")}.`;
  return el(
    "section",
    { className: "welcome message" },
    el("h1", {}, "A model for each group"),
    el("p", {}, summary),
    el("ul", {}, ...entries),
  );
}

/** @param {ComparisonRoute} route @param {AbortSignal} signal */
async function comparisonView({ ids, upload }, signal) {
  /** @type {(StoredModel & {model: Model})[]} */
  const fits = await getExisting(
    ids.map((id) => `models/${id}`),
    signal,
  );
  if (!fits.length) return missing("These models are not here", "They have been deleted, or have expired.");
  const gone = ids.length - fits.length;
  const note = gone ? ` · without ${counted(gone, "model")} no longer stored` : "";
  if (!upload) {
    const text = `The service does not keep your data. Choose the file again to compare ${counted(fits.length, "model")} on it.`;
    return message(
      "The comparison needs its file",
      text,
      filePicker("Choose the file…", (file) => compareOnFile(ids, file)),
    );
  }
  return el(
    "div",
    { className: "report" },
    heading("h1", "Comparison", upload.file.name + note),
    comparisonCard(fits, upload, signal),
  );
}

/** @param {Route} route @param {Task} task @returns {Promise<HTMLElement | void>} */
async function viewOf(route, task) {
  if (route.view === "start") return startView();
  if (route.view === "unknown")
    return message("This link is damaged", "It names no model, fit or comparison. Check that it was copied whole.");
  if (route.view === "job") return jobView(route, task);
  const { signal } = task;
  const { wait } = task.show(route.view === "model" && route.upload ? "Decoding" : "Opening");
  return retry(() => (route.view === "model" ? modelView(route, signal) : comparisonView(route, signal)), wait, signal);
}

/** @param {Route} route @param {unknown} error */
function failureView(route, error) {
  if (error instanceof Refusal && error.status === 401)
    return message("This link needs a key", "It will open once you enter the key that it was made under.", keyButton());
  if (isNotFound(error) && route.view === "job")
    return missing(
      "This fit is not here",
      "The service remembers a fit only for a while. Any model that it made is among the stored models.",
    );
  if (isNotFound(error) && route.view === "model")
    return missing(
      "This model is not here",
      `No stored model has the id or name “${route.id}”. It may have been deleted or have expired, or the link may be damaged.`,
    );
  const applied = route.view === "model" && route.upload;
  if (!applied) return message("This could not be opened", problemText(error), retryButton());
  // The same request would meet the same refusal, so the way on is through the form.
  const byForm = error instanceof Refusal && error.status === 422 && state.opened && state.table;
  return message(
    "The model could not be applied",
    problemText(error),
    byForm
      ? button("Apply it to the ticked columns", () => applyToChosenFile(true), { className: "primary" })
      : retryButton(),
  );
}

/** @param {Route} route */
function subjectWhileLoading(route) {
  if (route.view === "job")
    return (
      submissionOf(route.id)?.upload.file.name ??
      "This tab does not have the fit’s file, so its report will have no series until you apply it to one."
    );
  return ("upload" in route && route.upload?.file.name) || "";
}

async function draw() {
  shown.abort();
  const control = (shown = new AbortController());
  const { route } = state;
  view.replaceChildren();
  if (route.view !== "start") change({ opened: undefined });
  const content = await viewOf(route, taskIn(loading, subjectWhileLoading(route), control)).catch((error) =>
    control.signal.reason === CANCELLED
      ? message("Stopped", "The model is still stored.", retryButton())
      : failureView(route, error),
  );
  if (control !== shown || !content) return;
  showProgress(loading);
  view.replaceChildren(content);
  announce("");
  document.title = route.view === "start" ? "hmmd" : `${content.querySelector("h1")?.textContent} · hmmd`;
  if (content === welcome) return;
  view.focus({ preventScroll: true });
  content.scrollIntoView();
}

watch(["route"], draw);
watch(["key"], () => state.route.view !== "start" && draw());
watch(["source", "table", "opened"], () => state.route.view === "start" && view.replaceChildren(startView()));
