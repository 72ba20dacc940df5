// From the form's choices to the fields of a request, and back.
/** @import { Settings } from "./state.js" */
/** @import { Choices } from "./variants.js" */
import { items, record } from "./query.js";
import { OPTIONS, ROLES, takes, typeSetting } from "./variants.js";

/** The settings under "How the file is read", which decide what columns there are. */
export const READING = [
  "delimiter",
  "decimal",
  "header",
  "order",
  "date_order",
  "time_step",
  "encoding",
  "skip",
  "skip_footer",
  "missing",
];

/** Lists that are typed, and so may have spaces after their commas. */
const LISTS = ["missing", "transition_covariates", "emission_covariates"];

/** @param {Settings} values @param {string[]} names @returns {Record<string, string>} */
export const fieldsOf = (values, names) =>
  Object.fromEntries(
    names.map((name) => [name, LISTS.includes(name) ? record(items(values[name] ?? "")) : (values[name] ?? "").trim()]),
  );

/** How to read the file. @param {Choices} choices @returns {Record<string, string>} */
export const fileFields = ({ values, columns, fasta }) =>
  fasta ? {} : { columns: record(columns), ...fieldsOf(values, [...ROLES, "transform", ...READING]) };

/** What to fit to it. @param {Choices} choices @returns {Record<string, string>} */
export function modelFields({ values, types }) {
  const [fewest, most] = [Number(values.fewest), Number(values.most)];
  const counts = Array.from({ length: most - fewest + 1 }, (_, at) => fewest + at);
  const regressed = [...types.keys()].filter((at) => takes(types[at], "emission_covariates"));
  return {
    emission_type: values.emission_type,
    column_types: types.join(),
    ...fieldsOf(values, [...Object.keys(OPTIONS), "n_restarts", "name"]),
    emission_covariate_columns: values.emission_covariates && regressed.length < types.length ? regressed.join() : "",
    ...(counts.length > 1
      ? { state_range: counts.join(), extend_range: values.extend_range }
      : { n_hidden_states: counts.join() }),
    include: values.error_bars === "true" ? "model,uncertainty" : "model",
  };
}

/** The settings that give some fields of a request. Marks of missing cells join those that there are.
 * @param {Record<string, string>} fields @param {Choices} choices @returns {Settings} */
export function settingsFor(fields, { values, columns }) {
  const { state_range, n_hidden_states, column_types, include, missing, ...settings } = fields;
  const counts = items(n_hidden_states || state_range || "").map(Number);
  if (counts.length) Object.assign(settings, { fewest: `${Math.min(...counts)}`, most: `${Math.max(...counts)}` });
  if (include) settings.error_bars = String(items(include).includes("uncertainty"));
  if (missing) settings.missing = record([...new Set([...items(values.missing ?? ""), ...items(missing)])]);
  const names = fields.columns ? items(fields.columns) : columns;
  items(column_types ?? "").forEach((family, at) => (settings[typeSetting(names[at])] = family));
  return settings;
}
