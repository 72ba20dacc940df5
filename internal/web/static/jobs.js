// A fit's job, from its start to its end. Only Cancel ends it early, so it outlives any view of it.
/** @import { Job, Upload } from "./types.js" */
/** @import { Task } from "./task.js" */
import { addressOf, go, randomId } from "./address.js";
import { call, get, getExisting, isTransient, post, retry } from "./api.js";
import { byId, el } from "./dom.js";
import { listModels, showEntries, tagOf, timeOf } from "./models.js";
import { record } from "./query.js";
import { change, currentForm, state, watch } from "./state.js";
import { CANCELLED, showProblem } from "./task.js";

// How often the list of running fits is renewed, while it has any.
const POLL_MS = 1500;

/** @param {Job} job */
const isRunning = ({ status }) => status === "queued" || status === "running";

/** @param {string} id */
export const submissionOf = (id) => state.submissions.find(({ jobId }) => jobId === id);

/**
 * Starts a fit, and goes to its job. The call is never aborted, since only its reply names the job to cancel.
 * @param {Task} task @param {Upload} upload @param {Record<string, string>} options
 */
export async function startFit(task, upload, options) {
  const form = currentForm();
  const fields = { ...options, tags: record([tagOf(upload.file)]) };
  const headers = { "Idempotency-Key": randomId() };
  const { wait } = task.show("Fitting", { locks: true });
  const wasCancelled = () => task.signal.reason === CANCELLED;
  const submit = () => post("fit", upload, { ...fields, wait: "0" }, undefined, headers);
  /** @param {unknown} error */
  function onFailure(error) {
    if (wasCancelled() && Object(error).status === 429) throw error; // no job was made, so there is none to find
    wait(error);
  }
  /** @type {Job} */
  const job = await retry(submit, onFailure).catch((error) => {
    if (task.signal.aborted && !wasCancelled()) showProblem(`${upload.file.name} could not be fitted`, error);
    throw error;
  });
  if (wasCancelled()) return discard(job.id);
  change({
    submissions: [...state.submissions, { jobId: job.id, upload, fields, form }],
    running: [job, ...state.running.filter(({ id }) => id !== job.id)],
  });
  if (!task.signal.aborted) go({ view: "job", id: job.id }, form);
}

/** Ends a job, however long the service takes to come back. @param {string} id @returns {Promise<Job | void>} */
export const cancelJob = (id) =>
  retry(async () => (await call(`jobs/${id}`, { method: "DELETE" })).json()).catch((error) =>
    showProblem("The fit could not be cancelled", error),
  );

/** Cancels a job that the user has not seen, and deletes its model if it was quicker than that. @param {string} id */
async function discard(id) {
  const result = (await cancelJob(id))?.result;
  if (result) await call(`models/${result.model_id}`, { method: "DELETE" });
}

/** Takes note that a job has ended. @param {Job} job */
export function noteEnd({ id, result }) {
  const submission = submissionOf(id);
  change({ running: state.running.filter((job) => job.id !== id) });
  if (submission && result) {
    change({
      submissions: state.submissions.filter((other) => other !== submission),
      fits: [...state.fits, { ...submission, id: result.model_id }],
    });
  }
  void listModels();
}

/** @param {string} id */
const isInView = (id) => state.route.view === "job" && state.route.id === id;

/** A fit of this tab that fails out of sight would otherwise just leave the list. @param {Job} job */
function reportFailure({ id, status, error }) {
  const name = submissionOf(id)?.upload.file.name;
  if (name && status === "failed" && !isInView(id)) showProblem(`${name} could not be fitted`, error);
}

/** Finds the running jobs, among them any that a reload or another tab has left. @returns {Promise<void>} */
export async function listJobs() {
  const before = state.running;
  try {
    /** @type {{jobs: Job[]}} */
    const { jobs } = await get("jobs");
    const listed = jobs.filter(isRunning);
    // The rest have ended, or are too old for the list's first page.
    const unlisted = before.filter(({ id }) => !listed.some((job) => job.id === id));
    /** @type {Job[]} */
    const rest = await getExisting(unlisted.map(({ id }) => `jobs/${id}`));
    if (state.running !== before) return listJobs(); // a job has started or ended meanwhile
    change({ running: [...listed, ...rest.filter(isRunning)] });
    for (const job of rest.filter((job) => !isRunning(job))) {
      reportFailure(job);
      noteEnd(job);
    }
  } catch (error) {
    change({ running: isTransient(error) ? [...state.running] : [] }); // a copy, so that the next poll is set
  }
}

/** @param {Job} job */
function entry({ id, created_at }) {
  const name = submissionOf(id)?.upload.file.name ?? "A fit";
  return el("li", {}, el("a", { href: addressOf({ view: "job", id }) }, name), timeOf(created_at));
}

watch(["running", "route"], () => {
  // The job in view shows its own progress.
  const others = state.running.filter(({ id }) => !isInView(id));
  byId("running", HTMLElement).hidden = others.length === 0;
  showEntries(byId("jobs", HTMLElement), others.map(entry));
});

/** @type {ReturnType<typeof setTimeout> | undefined} */
let poll;
watch(["running"], () => {
  clearTimeout(poll);
  if (state.running.length) poll = setTimeout(listJobs, POLL_MS);
});
