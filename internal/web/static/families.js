/** @import { Emission, Law, Model } from "./types.js" */

/** Stirling's series, after a shift to where it is good to 1e-10. @param {number} x @returns {number} */
function logGamma(x) {
  if (x < 10) return logGamma(x + 1) - Math.log(x);
  return (
    (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5)
  );
}

/** With 0·log 0 = 0. @param {number} x @param {number} y */
const xLogY = (x, y) => (x === 0 ? 0 : x * Math.log(y));

/** @param {Emission} emission @param {number} state @param {number} column @returns {Law} */
function gaussian({ means, covariances }, state, column) {
  const mean = means[state][column];
  let variance = covariances[state];
  while (Array.isArray(variance)) variance = variance[column]; // once if diagonal, twice if full
  const deviation = Math.sqrt(variance);
  return {
    mean,
    deviation,
    density: (x) => Math.exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * Math.sqrt(2 * Math.PI)),
  };
}

/** @param {Emission} emission @param {number} state @param {number} column @returns {Law} */
function poisson({ rates }, state, column) {
  const mean = rates[state][column];
  return { mean, deviation: Math.sqrt(mean), density: (x) => Math.exp(xLogY(x, mean) - mean - logGamma(x + 1)) };
}

/** @param {Emission} emission @param {number} state @param {number} column @returns {Law} */
function negativeBinomial({ means, sizes }, state, column) {
  const mean = means[state][column];
  const size = sizes[state][column];
  return {
    mean,
    deviation: Math.sqrt(mean + mean ** 2 / size),
    density: (x) =>
      Math.exp(
        logGamma(x + size) -
          logGamma(size) -
          logGamma(x + 1) -
          size * Math.log1p(mean / size) +
          xLogY(x, mean / (mean + size)),
      ),
  };
}

/**
 * A family with no law is one of shares, among symbols or among columns.
 * @type {Record<string, {name: string, suits: string, law?: typeof gaussian, counts?: boolean}>}
 */
export const FAMILIES = {
  gaussian: { name: "Gaussian", suits: "measurements", law: gaussian },
  poisson: { name: "Poisson", suits: "counts", law: poisson, counts: true },
  negative_binomial: { name: "Negative binomial", suits: "wide counts", law: negativeBinomial, counts: true },
  discrete: { name: "Discrete", suits: "symbols" },
  multinomial: { name: "Multinomial", suits: "counts by category" },
};

/** Each state's distribution of one column. @param {Model} model @param {number} column */
export function lawsOf(model, column) {
  const { law } = FAMILIES[model.emission_type];
  return law && model.start.map((_, state) => law(model.emission, state, column));
}

/** @param {Model} model */
export function columnNames({ input, emission }) {
  const row = emission.symbols ? [0] : (emission.means ?? emission.rates ?? emission.probabilities)[0];
  return (
    input?.columns ??
    row.map((_, column) => (row.length > 1 ? `Column ${column}` : emission.symbols ? "Symbol" : "Value"))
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
