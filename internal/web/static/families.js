/** @import { Family, Model } from "./types.js" */
import registry from "../families" with { type: "json" };

/** @type {Omit<Family, "transforms" | "movement" | "min_columns">} */
const MIXED = {
  emission_type: "mixed",
  title: "Mixed",
  suits: "unlike columns",
  support: "mixed",
  parameters: [],
  continuous: false,
  categorical: false,
  options: [],
  covariance_types: [],
};

export const FAMILIES = Object.fromEntries(
  [...registry.families, MIXED].map((family) => [family.emission_type, family]),
);

/** One of some mixed columns as a model of its own. Any other model is itself.
 * @param {Model} model @param {number} column @returns {Model} */
export function partOf(model, column) {
  const emission = model.emission.columns?.[column];
  return emission ? { ...model, emission_type: emission.emission_type, emission } : model;
}

/** @param {Model} model @param {number} column */
export const familyOf = (model, column) => FAMILIES[partOf(model, column).emission_type];

/** The share of each symbol in a long run of a chain that has a row for each context. @param {number[][]} rows */
function composition(rows) {
  const STEPS = 100; // each moves half of the weight, so that a periodic chain settles too
  const symbols = rows[0].length;
  let weights = rows.map(() => 1 / rows.length);
  for (let step = 0; step < STEPS; step++) {
    const next = weights.map((weight) => weight / 2);
    rows.forEach((row, context) =>
      row.forEach((p, symbol) => (next[(context * symbols + symbol) % rows.length] += (weights[context] * p) / 2)),
    );
    weights = next;
  }
  return rows[0].map((_, symbol) => rows.reduce((sum, row, context) => sum + weights[context] * row[symbol], 0));
}

/** Each state's probability of each category, in a categorical model. @param {Model} model @returns {number[][]} */
export function categoryProbabilities({ emission: { probabilities = [], ar_order } }) {
  return ar_order
    ? /** @type {number[][][]} */ (probabilities).map(composition)
    : /** @type {number[][]} */ (probabilities);
}

/** The length of a tensor's last dimension. @param {unknown[]} tensor @returns {number} */
const innermost = (tensor) => (Array.isArray(tensor[0]) ? innermost(tensor[0]) : tensor.length);

/** @param {Model} model */
export function columnNames({ input, emission, emission_type }) {
  const { symbols, columns, intercepts } = emission;
  const first = registry.families.find((family) => family.emission_type === emission_type)?.parameters[0].name ?? "";
  const fields = /** @type {Record<string, unknown[]>} */ (/** @type {unknown} */ (emission));
  const length = symbols ? 1 : (columns?.length ?? innermost(intercepts ?? fields[first]));
  return (
    input?.columns ??
    Array.from({ length }, (_, column) => (length > 1 ? `Column ${column}` : symbols ? "Symbol" : "Value"))
  );
}

/** The covariates of the transitions and of the emissions, each once. @param {Model} model */
export function variablesOf({ transition_covariates, emission_covariates }) {
  const all = [transition_covariates, emission_covariates].flatMap((part) => part?.variables ?? []);
  return [...new Map(all.map((variable) => [variable.name, variable])).values()];
}

/** The symbols or columns that a categorical family divides among. @param {Model} model */
export const categoryNames = (model) => model.emission.symbols?.map(String) ?? columnNames(model);

/** The places of the largest few values, in their own order. @param {number[]} values @param {number} count */
export const largest = (values, count) =>
  [...values.keys()]
    .sort((a, b) => values[b] - values[a])
    .slice(0, count)
    .sort((a, b) => a - b);

/** The categories that the model gives the most weight. @param {Model} model @param {number} count */
export function mainCategories(model, count) {
  const probabilities = categoryProbabilities(model);
  return largest(
    probabilities[0].map((_, category) => probabilities.reduce((sum, row) => sum + row[category], 0)),
    count,
  );
}
