// What the form does: it takes a file, keeps the service's survey of it up to date, and gives the requests.
/** @import { Model, Table, Upload } from "./types.js" */
import { post } from "./api.js";
import { byId } from "./dom.js";
import { form, set } from "./form.js";
import { record } from "./query.js";
import { fieldsOf, fileFields, modelFields, READING, settingsFor } from "./settings.js";
import { change, state, watch } from "./state.js";
import { choices, FASTA, ROLES } from "./variants.js";
import { problemText } from "./warnings.js";

const readingProblem = byId("reading-problem", HTMLElement);

/** The latest survey, which is shared by all who ask for the same file with the same queries.
 * @type {{file: File, queries: string[], control: AbortController, done: Promise<Table>} | undefined} */
let latest;
/** The latest one that came to its end. @type {typeof latest} */
let surveyed;

/** A new file starts from the defaults. @param {File} file */
export async function chooseFile(file) {
  const type = (await file.slice(0, 256).text()).trimStart().startsWith(">") ? FASTA : "text/csv";
  change({ source: { file, type }, table: undefined, settings: {} });
}

function chosenSource() {
  if (!state.source) throw new Error("no file is chosen");
  return state.source;
}

/** Those of the user's own choices that bear on what the service suggests. */
function suggestionFields() {
  const { values, columns } = choices(state);
  const named = state.settings.columns !== undefined;
  return {
    columns: named ? record(columns) : "",
    ...fieldsOf(state.settings, [...ROLES]),
    ...fieldsOf(values, ["transform", "transition_covariates", "emission_covariates"]),
  };
}

/** Reads the columns, unless they are known, and then asks what suits the choices among them.
 * @param {Upload} upload @param {boolean} known @param {AbortSignal} signal @returns {Promise<Table>} */
async function survey(upload, known, signal) {
  /** @param {Table | undefined} table */
  const keep = (table) => signal.aborted || state.source?.file !== upload.file || change({ table });
  try {
    if (!known) keep(await post("tables", upload, {}, signal));
  } catch (error) {
    keep(undefined);
    byId("reading", HTMLDetailsElement).open ||= !signal.aborted; // since the refusal names the option that settles it
    throw error;
  }
  const fields = suggestionFields();
  if (known || Object.values(fields).some(Boolean)) await post("tables", upload, fields, signal).then(keep, () => {}); // a fit meets the same refusal, and shows it
  signal.throwIfAborted();
  return /** @type {Table} */ (state.table);
}

/** Brings the state's table up to date with the settings. @param {AbortSignal} [signal] @returns {Promise<Table>} */
export async function surveyFile(signal) {
  const { file, type } = chosenSource();
  const query = type === FASTA ? {} : fieldsOf(state.settings, READING);
  const queries = [query, suggestionFields()].map((fields) => JSON.stringify(fields));
  const sameReading = latest?.file === file && latest.queries[0] === queries[0] && !latest.control.signal.aborted;
  if (!latest || !sameReading || latest.queries[1] !== queries[1] || !state.table) {
    const known = sameReading && state.table !== undefined && surveyed === latest;
    latest?.control.abort();
    const control = new AbortController();
    latest = { file, queries, control, done: survey({ file, type, query }, known, control.signal) };
  }
  const own = latest;
  signal?.addEventListener("abort", () => surveyed === own || own.control.abort());
  try {
    const table = await own.done;
    surveyed = own;
    return table;
  } catch (error) {
    if (latest === own || signal?.aborted) throw error;
    return surveyFile(signal); // the settings changed meanwhile
  }
}

/** @returns {Upload} */
export function chosenUpload() {
  const query = fileFields(choices(state));
  if (state.table?.columns.length === 1) delete query.columns; // a lone column needs no naming
  return { ...chosenSource(), query };
}

export const fitFields = () => modelFields(choices(state));

/**
 * The chosen file, read for a model. The model's own columns and transform fill in what the user has left alone.
 * @param {Model} model
 * @param {boolean} asTicked whether the user has seen the form, so that ticked columns may stand for any that the file lacks
 * @returns {Upload}
 */
export function uploadFor({ input }, asTicked) {
  if (chosenSource().type === FASTA || !input) return chosenUpload();
  const ifPresent = (name = "") =>
    state.table?.columns.find((column) => column.name.toLowerCase() === name.toLowerCase())?.name ?? "";
  const own = input.columns ?? [];
  const { settings } = state;
  set({
    ...(own.length > 0 && own.every(ifPresent) && { columns: record(own.map(ifPresent)) }),
    transform: input.transform ?? "",
    index: ifPresent(input.index) || choices(state).values.index,
    group: ifPresent(input.group) || choices(state).values.group,
    missing: record(input.missing ?? []),
    order: input.order ?? "",
    ...settings,
  });
  const { query, ...source } = chosenUpload();
  const ticked = choices(state).columns;
  // The model's columns keep their order, and the other ticked ones take the places of those that are not ticked.
  const others = ticked.filter((name) => !own.map(ifPresent).includes(name));
  const mapped = own.map((name) => (ticked.includes(ifPresent(name)) ? ifPresent(name) : others.shift()) ?? name);
  const columns = asTicked && (!others.length || settings.columns !== undefined) ? [...mapped, ...others] : own;
  return {
    ...source,
    query: {
      ...query,
      columns: record(columns),
      transform: query.transform || (input.transform ? "none" : ""),
      blank_lines: query.group ? "" : (input.blank_lines ?? ""),
    },
  };
}

/** Puts fields of a request into the form. @param {Record<string, string>} fields */
export const setFields = (fields) => set(settingsFor(fields, choices(state)));

// The survey runs behind the form, so that a click on Fit that ends an edit still lands.
async function surveyEdits() {
  try {
    await surveyFile();
  } catch (error) {
    const text = problemText(error, (fields) => {
      setFields(fields);
      return surveyEdits();
    });
    readingProblem.replaceChildren(text);
  }
}

form.onchange = ({ target }) => state.source && Object(target).type !== "file" && surveyEdits();
watch(["source", "settings"], () => readingProblem.replaceChildren());
