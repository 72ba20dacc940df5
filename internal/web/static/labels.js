// What a reader is told that a column or a row is.
/** @import { Analysis, Model } from "./types.js" */
import { columnNames } from "./families.js";
import { number } from "./format.js";

/** @type {Record<string, ((name: string, column: number) => string) | undefined>} */
const TRANSFORMED = {
  log: (name) => `Log of ${name}`,
  diff: (name) => `Change in ${name}`,
  log_return: (name) => `Log return of ${name}`,
  movement: (_, column) => ["Step length", "Turn (radians)"][column],
  movement_lon_lat: (_, column) => ["Step length (km)", "Turn (radians)"][column],
};

/** What each of a model's columns holds after its transform. `columnNames` has the file's own headers.
 * @param {Model} model */
export function columnLabels(model) {
  const label = TRANSFORMED[model.input?.transform ?? "none"];
  return label ? columnNames(model).map(label) : columnNames(model);
}

/** The sequence that holds a row of the joined series. @param {Analysis} analysis @param {number} row */
export const sequenceAt = ({ starts }, row) => starts.findLastIndex((start) => start <= row);

/** A row's date or other label, or else its number within its sequence. @param {Analysis} analysis @param {number} row */
export const rowLabel = (analysis, row) =>
  analysis.labels?.[row] ?? number(row - analysis.starts[sequenceAt(analysis, row)]);
