/** @import { FitResult, Job, Model, Report, StoredModel, Upload } from "./types.js" */
/** @import { Task } from "./task.js" */
import { analyse } from "./analysis.js";
import { call, follow, get, post, Refusal, send } from "./api.js";
import { button, byId, download, filePicker, onFile } from "./dom.js";
import { currentKey } from "./key.js";
import { listModels, markOpenModel } from "./models.js";
import { curl } from "./query.js";
import { readyView, reportView } from "./report.js";
import {
  chooseFile,
  chooseStates,
  chosenUpload,
  fitFields,
  hasTable,
  suggestionMade,
  surveyFile,
  uploadFor,
} from "./setup.js";
import { run, showProblem } from "./task.js";

/** @param {string} path @param {Upload} upload */
const command = (path, upload) => curl(new URL(path, location.href).href, upload, currentKey() !== null);

/** @param {Upload} upload */
const subjectOf = ({ file, query }) =>
  query.transform ? `${file.name} (${query.transform.replace("_", " ")})` : file.name;

const refreshModels = (older = false) =>
  listModels(older).catch((error) => showProblem("The stored models could not be listed", error));

/** @param {File} file */
const load = (file) => run("The file could not be read", file.name, (task) => survey(task, file));

/**
 * Reads a file. An open model stays in view, since it may be applied to the file next.
 * @param {Task} task @param {File} [file] in place of the one that is chosen
 */
async function survey({ signal, show }, file) {
  show("Reading the file");
  if (file) await chooseFile(file);
  const table = await surveyFile(signal).finally(offerToApply);
  return opened ? undefined : readyView(chosenUpload().file.name, table);
}

/** @type {{id: string, model: Model} | undefined} */
let opened;

function offerToApply() {
  byId("apply", HTMLElement).hidden = !opened || !hasTable();
}

/** Makes a model the open one, which the address names and a file can be given to.
 * @param {Report} report @param {AbortSignal} signal @param {HTMLElement[]} actions */
async function modelView(report, signal, ...actions) {
  const view = await reportView(report, [filePicker("Apply to a file…", apply), ...actions], signal);
  const { id } = report;
  opened = { id, model: report.model };
  if (location.hash !== `#${id}`) history.pushState(null, "", `#${id}`);
  markOpenModel();
  offerToApply();
  return view;
}

/** @param {File} file @param {boolean} chosen whether the form has read it already @returns {Promise<void>} */
const apply = (file, chosen = false) =>
  run("The model could not be applied", file.name, async (task) => {
    if (!chosen) await survey(task, file);
    return opened && analysisView(task, opened.id, opened.model, uploadFor(opened.model));
  });

/** @param {Task} task */
async function fit(task) {
  const { update } = task.show("Fitting");
  await suggestionMade();
  const upload = chosenUpload();
  const request = { ...upload, query: { ...upload.query, ...fitFields() } };
  /** @type {Job} */
  const { id } = await post("fit", request, { wait: "0", include: "model" }, task.signal);
  const { result, error } = await follow(id, update, task.signal).catch(async (cause) => {
    if (task.signal.aborted)
      await call(`jobs/${id}`, { method: "DELETE" }).catch((error) =>
        showProblem("The fit could not be cancelled", error),
      );
    throw cause;
  });
  if (!result?.model) throw error ? new Refusal(error) : new Error("the job was cancelled from elsewhere");
  void refreshModels();
  return analysisView(task, result.model_id, result.model, upload, { result, command: command("fit", request) });
}

/**
 * @param {Task} task @param {string} id @param {Model} model @param {Upload} upload
 * @param {{result: FitResult, command: string}} [fitted] if the model was just fitted to this file
 */
async function analysisView({ signal, show }, id, model, upload, fitted) {
  show("Decoding");
  const analysis = await analyse(id, model, upload, signal);
  const decode = `models/${id}/decode`;
  const table = { ...upload, query: { ...upload.query, format: "csv" } };
  const saveTable = () =>
    run("The table could not be made", upload.file.name, async ({ signal, show }) => {
      show("Making the table");
      download(
        await (await send(decode, table, {}, signal)).blob(),
        `${upload.file.name.replace(/\.\w+$/, "")}-states.csv`,
      );
    });
  // A fit checks only a sample of long data, so what the whole file shows takes precedence.
  const found = analysis.diagnostics.warnings ?? [];
  const warnings = [
    ...(fitted?.result.warnings ?? []).filter(({ code }) => !found.some((warning) => warning.code === code)),
    ...found,
  ];
  const subject = `${fitted ? "Fitted" : "Applied"} to ${subjectOf(upload)}`;
  return modelView(
    { id, model, analysis, warnings, subject, command: command(decode, table), ...fitted },
    signal,
    button("Download states", saveTable),
  );
}

function openLinkedModel() {
  const id = /^#([0-9a-f-]{36})$/.exec(location.hash)?.[1];
  if (!id) return;
  void run("The model could not be opened", id, async ({ signal }) => {
    /** @type {StoredModel & {model: Model}} */
    const { model, result, warnings, created_at } = await get(`models/${id}`, signal);
    const subject = `${result ? "Fitted" : "Imported"} ${new Date(created_at).toLocaleString()} · ${id}`;
    return modelView({ id, model, result, subject, warnings: result?.warnings ?? warnings ?? [] }, signal);
  });
}

for (const example of document.querySelectorAll("button")) {
  const { example: name, fewest = "", most = "" } = example.dataset;
  if (!name) continue;
  example.onclick = () =>
    run("The example could not be fitted", name, async (task) => {
      task.show("Fetching the example");
      const reply = await call(`examples/${name}`, { signal: task.signal });
      await survey(task, new File([await reply.blob()], name));
      chooseStates(fewest, most);
      return fit(task);
    });
}

onFile(byId("file", HTMLInputElement), load);
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const file = event.dataTransfer?.files[0];
  if (file) void load(file);
};

byId("reading", HTMLElement).onchange = () => run("The file could not be read", chosenUpload().file.name, survey);
byId("setup", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  void run("The model could not be fitted", subjectOf(chosenUpload()), fit);
};
byId("apply", HTMLButtonElement).onclick = () => apply(chosenUpload().file, true);
byId("more-models", HTMLButtonElement).onclick = () => refreshModels(true);
window.onhashchange = openLinkedModel;

void refreshModels();
openLinkedModel();
