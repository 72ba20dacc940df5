/** @import { Model } from "./types.js" */
import { gaussian, negativeBinomial, poisson, student } from "./laws.js";

/**
 * A family with no law is one of shares, among symbols or among columns, or else mixed.
 * @type {Record<string, {name: string, suits: string, law?: typeof gaussian, counts?: boolean}>}
 */
export const FAMILIES = {
  gaussian: { name: "Gaussian", suits: "measurements", law: gaussian },
  student_t: { name: "Student-t", suits: "heavy tails", law: student },
  poisson: { name: "Poisson", suits: "counts", law: poisson, counts: true },
  negative_binomial: { name: "Negative binomial", suits: "wide counts", law: negativeBinomial, counts: true },
  discrete: { name: "Discrete", suits: "symbols" },
  multinomial: { name: "Multinomial", suits: "counts by category" },
  mixed: { name: "Mixed", suits: "unlike columns" },
};

/** One of some mixed columns as a model of its own. Any other model is itself.
 * @param {Model} model @param {number} column @returns {Model} */
export function partOf(model, column) {
  const emission = model.emission.columns?.[column];
  return emission ? { ...model, emission_type: emission.emission_type, emission } : model;
}

/** Each state's distribution of one column. In an autoregression that depends on the rows before, so there is none.
 * @param {Model} model @param {number} column */
export function lawsOf(model, column) {
  const { emission_type, emission } = partOf(model, column);
  const { law } = FAMILIES[emission_type];
  if (!law || emission.ar_order) return undefined;
  return model.start.map((_, state) => law(emission, state, model.emission.columns ? 0 : column));
}

/** @param {Model} model */
export function columnNames({ input, emission }) {
  const { symbols, columns, means, intercepts, rates, probabilities } = emission;
  const first = symbols ? [0] : (columns ?? (means ?? intercepts ?? rates ?? probabilities)[0]);
  const { length } = Array.isArray(first[0]) ? first[0] : first; // a mixture has a row for each component
  return (
    input?.columns ??
    Array.from({ length }, (_, column) => (length > 1 ? `Column ${column}` : symbols ? "Symbol" : "Value"))
  );
}

/** The symbols or columns that a family of shares divides among. @param {Model} model */
export const categoryNames = (model) => model.emission.symbols?.map(String) ?? columnNames(model);

/** The places of the largest few values, in their own order. @param {number[]} values @param {number} count */
export const largest = (values, count) =>
  [...values.keys()]
    .sort((a, b) => values[b] - values[a])
    .slice(0, count)
    .sort((a, b) => a - b);

/** The categories that the model gives the most weight. @param {Model} model @param {number} count */
export function mainCategories({ emission: { probabilities } }, count) {
  return largest(
    probabilities[0].map((_, category) => probabilities.reduce((sum, row) => sum + row[category], 0)),
    count,
  );
}
