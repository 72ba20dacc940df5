// The form: which file, how to read it, and what to fit to it.
/** @import { Model, Table, Upload } from "./types.js" */
import { post } from "./api.js";
import { byId, el } from "./dom.js";
import { FAMILIES } from "./families.js";
import { counted, number } from "./format.js";
import { record } from "./query.js";
import { change } from "./state.js";
import { offerVariants, suggestColumnType, variantFields } from "./variants.js";

const FASTA = "text/x-fasta";
const form = byId("setup", HTMLFormElement);
const columnList = byId("columns", HTMLElement);
const reading = byId("reading", HTMLDetailsElement);

/** @type {{file: File, type: string} | undefined} */
let source;
/** What the service found in the file, if it could read it. @type {Table | undefined} */
let table;
/** Whether the user has picked a family, which no suggestion then replaces. */
let familyPicked = false;
/** The latest request for a suggestion. */
let suggesting = { control: new AbortController(), done: Promise.resolve() };

/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement | HTMLSelectElement} */ (form.elements.namedItem(name));

/** @param {HTMLElement} part of the form */
const valuesIn = (part) =>
  Object.fromEntries(
    [...part.querySelectorAll("select"), ...part.querySelectorAll("input")]
      .filter(({ name }) => name)
      .map(({ name, value }) => [name, value]),
  );

const checkedColumns = () => table?.columns.filter((_, at) => columnList.querySelectorAll("input")[at].checked) ?? [];

/** @param {File} file */
export async function chooseFile(file) {
  source = { file, type: (await file.slice(0, 256).text()).trimStart().startsWith(">") ? FASTA : "text/csv" };
  for (const name of [...Object.keys(valuesIn(reading)), "transform", "index", "group"]) field(name).value = "";
  byId("file-name", HTMLElement).textContent = file.name;
  familyPicked = false;
  reading.hidden = source.type === FASTA;
  showTable(undefined);
}

/** Asks the service what the file holds, and offers its columns. @param {AbortSignal} signal */
export async function surveyFile(signal) {
  try {
    /** @type {Table} */
    const found = await post("tables", { ...chosenUpload(), query: valuesIn(reading) }, {}, signal);
    showTable(found);
    return found;
  } catch (error) {
    showTable(undefined);
    reading.open = !signal.aborted; // since the refusal names the option that settles it
    throw error;
  }
}

/** @param {Table | undefined} found */
function showTable(found) {
  const names = (/** @type {Table | undefined} */ table) => JSON.stringify(table?.columns.map(({ name }) => name));
  const kept = names(found) === names(table) && checkedColumns().map(({ name }) => name);
  table = found;
  change({ source, table });
  const columns = table?.columns ?? [];
  const checked = kept || (table?.suggested?.columns ?? table?.chosen.map((at) => columns[at].name) ?? []);
  suggesting.control.abort();
  columnList.replaceChildren(
    ...columns.map(({ name, kind, n_missing }) =>
      el(
        "label",
        { title: name },
        el("input", { type: "checkbox", checked: checked.includes(name) }),
        el("span", {}, name),
        el("small", {}, n_missing ? `${kind}, ${number(n_missing)} missing` : kind),
      ),
    ),
  );
  if (!kept) {
    for (const name of ["index", "group"])
      field(name).replaceChildren(new Option("None", ""), ...columns.map(({ name }) => new Option(name, name)));
    field("index").value = table?.suggested?.index ?? "";
  }
  const fasta = source?.type === FASTA;
  byId("file-facts", HTMLElement).textContent = !table
    ? "Not read"
    : fasta
      ? `${counted(table.n_rows, "symbol")} in ${counted(table.sequences.length, "record")}`
      : `${counted(table.n_rows, "row")}, ${counted(columns.length, "column")}`;
  byId("table-fields", HTMLElement).hidden = !table || fasta;
  byId("fit", HTMLButtonElement).disabled = !table;
  validate();
  if (kept) suggestAgain();
  else followSuggestion(table?.suggested);
}

const followFamily = () => offerVariants(field("emission_type").value, checkedColumns());

/** @param {Table["suggested"]} suggested for the checked columns */
function followSuggestion(suggested) {
  if (suggested && !familyPicked) field("emission_type").value = suggested.emission_type;
  checkedColumns().forEach((column, at) =>
    suggestColumnType(column, suggested?.column_types?.[at] ?? suggested?.emission_type),
  );
  followFamily();
}

/** Asks what suits the columns as they are now chosen and transformed. */
function suggestAgain() {
  suggesting.control.abort();
  followFamily();
  if (!table || !checkedColumns().length) return;
  const control = new AbortController();
  const done = post("tables", chosenUpload(), {}, control.signal).then(
    (/** @type {Table} */ found) => followSuggestion(found.suggested),
    () => {}, // a fit meets the same refusal, and shows it
  );
  suggesting = { control, done };
}

/** Resolves once the form has the latest suggestion. */
export const suggestionMade = () => suggesting.done;

function validate() {
  columnList
    .querySelector("input")
    ?.setCustomValidity(source?.type === FASTA || checkedColumns().length ? "" : "Choose a column to fit.");
  field("most").setAttribute("min", field("fewest").value);
}

/** @returns {Upload} */
export function chosenUpload() {
  if (!source) throw new Error("no file is chosen");
  const columns = table?.columns.length === 1 ? "" : record(checkedColumns().map(({ name }) => name)); // a lone column needs no naming
  return {
    ...source,
    query:
      source.type === FASTA ? {} : { columns, ...valuesIn(byId("table-fields", HTMLElement)), ...valuesIn(reading) },
  };
}

/** The chosen file, read as a model's own data was. @param {Model} model @returns {Upload} */
export function uploadFor({ input }) {
  const { query, ...chosen } = chosenUpload();
  if (chosen.type === FASTA || !input) return { ...chosen, query };
  const ifPresent = (name = "") =>
    table?.columns.find((column) => column.name.toLowerCase() === name.toLowerCase())?.name ?? "";
  return {
    ...chosen,
    query: {
      ...query,
      columns: input.columns ? record(input.columns) : query.columns,
      transform: input.transform ?? "",
      index: query.index || ifPresent(input.index),
      group: query.group || ifPresent(input.group),
      missing: query.missing || record(input.missing ?? []),
      order: query.order || (input.order ?? ""),
      blank_lines: query.group ? "" : (input.blank_lines ?? ""),
    },
  };
}

/** @param {string} fewest @param {string} most */
export function chooseStates(fewest, most) {
  field("fewest").value = fewest;
  field("most").value = most;
  validate();
}

export function fitFields() {
  const [fewest, most] = [Number(field("fewest").value), Number(field("most").value)];
  const counts = Array.from({ length: most - fewest + 1 }, (_, at) => fewest + at);
  return {
    emission_type: field("emission_type").value,
    ...variantFields(),
    [counts.length > 1 ? "state_range" : "n_hidden_states"]: counts.join(),
  };
}

field("emission_type").append(
  ...Object.entries(FAMILIES).map(([value, { title, suits }]) => new Option(`${title}: ${suits}`, value)),
);
form.oninput = validate;
columnList.onchange = field("transform").onchange = suggestAgain;
field("emission_type").onchange = () => {
  familyPicked = true;
  followFamily();
};
