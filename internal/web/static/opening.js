// Opens a stored model: gathers what its report holds, with or without a file, and gives the report its actions.
/** @import { Analysis, Model, StoredModel, Upload } from "./types.js" */
/** @import { ModelRoute } from "./state.js" */
import { adviceFor, applyToFile, saveStates } from "./actions.js";
import { go } from "./address.js";
import { analyse } from "./analysis.js";
import { get } from "./api.js";
import { descriptionParts } from "./description.js";
import { button, filePicker } from "./dom.js";
import { storedCard } from "./manage.js";
import { originOf, versionedName } from "./models.js";
import { curl } from "./query.js";
import { reportView } from "./report.js";
import { change, state } from "./state.js";

// An analysis holds a whole series. Keeping more would make Back quicker, for more memory.
const MAX_ANALYSES = 3;

/** The latest analyses, from the newest. @type {{id: string, upload: Upload, analysis: Analysis}[]} */
let analyses = [];

/** @param {string} id @param {Model} model @param {Upload} upload @param {AbortSignal} signal */
async function analysisOf(id, model, upload, signal) {
  const entry = analyses.find((kept) => kept.id === id && kept.upload === upload) ?? {
    id,
    upload,
    analysis: await analyse(id, model, upload, signal),
  };
  analyses = [entry, ...analyses.filter((kept) => kept !== entry)].slice(0, MAX_ANALYSES);
  return entry.analysis;
}

/** @param {string} path @param {Upload} upload @param {Record<string, string>} fields */
const commandFor = (path, upload, fields) =>
  curl(new URL(path, location.href).href, { ...upload, query: { ...upload.query, ...fields } }, state.key !== "");

/** @param {StoredModel} stored @param {string} origin */
function subjectOf(stored, origin) {
  const { data, options } = descriptionParts(stored);
  return [versionedName(stored), origin, data, options].filter(Boolean).join(" · ");
}

/** What a model's report holds when no file goes with it. @param {StoredModel} stored */
function storedReport(stored) {
  const { result, warnings = [], tags = [] } = stored;
  const origin = [originOf(stored), ...tags].join(" · ");
  const subject = `${subjectOf(stored, origin)}. Its data is not kept, so apply it to a file to see a series.`;
  return { result, warnings: result?.warnings ?? warnings, subject };
}

/**
 * What it holds with a file. A fit's warnings are the stored ones alone, so that they are the same when it is reopened.
 * @param {StoredModel & {model: Model}} stored @param {Upload} upload @param {AbortSignal} signal
 */
async function fileReport(stored, upload, signal) {
  const { id, model } = stored;
  const analysis = await analysisOf(id, model, upload, signal);
  const fit = state.fits.find((fit) => fit.id === id && fit.upload === upload);
  const result = fit && stored.result;
  return {
    analysis,
    upload,
    result,
    compare: compareButton(upload),
    follow: fit && adviceFor(fit),
    warnings: (result ?? analysis.diagnostics).warnings ?? [],
    subject: subjectOf(stored, `${fit ? "Fitted" : "Applied"} to ${upload.file.name}`),
    command: fit ? commandFor("fit", upload, fit.fields) : commandFor(`models/${id}/decode`, upload, { format: "csv" }),
  };
}

/** @param {Upload} upload */
function compareButton(upload) {
  const ids = state.fits.filter((fit) => fit.upload.file === upload.file).map(({ id }) => id);
  if (ids.length < 2) return undefined;
  return button(`Compare ${ids.length} fits`, () => go({ view: "comparison", ids, upload }), { className: "quiet" });
}

/** @param {ModelRoute} route @param {AbortSignal} signal */
export async function modelView({ id: reference, upload }, signal) {
  /** @type {StoredModel & {model: Model}} */
  const stored = await get(`models/${encodeURIComponent(reference)}`, signal);
  const { id, model } = stored;
  change({ opened: { id, model } });
  const report = {
    id,
    model,
    uncertainty: stored.result?.uncertainty,
    ...(upload ? await fileReport(stored, upload, signal) : storedReport(stored)),
  };
  const actions = [
    filePicker("Apply to a file…", applyToFile),
    upload && button("Download states", () => saveStates(id, upload)),
  ];
  const content = reportView(report, actions);
  content.append(storedCard(stored));
  return content;
}
