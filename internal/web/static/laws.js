// One state's distribution of one column, in each family that has numbers.
/** @import { Emission, Law, Nested } from "./types.js" */

/** Stirling's series, after a shift to where it is good to 1e-10. @param {number} x @returns {number} */
function logGamma(x) {
  if (x < 10) return logGamma(x + 1) - Math.log(x);
  return (
    (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5)
  );
}

/** With 0·log 0 = 0. @param {number} x @param {number} y */
const xLogY = (x, y) => (x === 0 ? 0 : x * Math.log(y));

/** A column's entry of a number, a list or a matrix. @param {Nested} values @param {number} column @returns {number} */
export const entry = (values, column) => (Array.isArray(values) ? entry(values[column], column) : values);

/** @param {number} mean @param {number} variance @returns {Law} */
function normal(mean, variance) {
  const deviation = Math.sqrt(variance);
  return {
    mean,
    deviation,
    density: (x) => Math.exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * Math.sqrt(2 * Math.PI)),
  };
}

/** @param {Emission} emission @param {number} state @param {number} column @returns {Law} */
export function gaussian({ means, covariances, covariance_type, weights }, state, column) {
  /** @param {Nested} all @param {number} index of a state or a component */
  const ownOf = (all, index) => (covariance_type === "tied" ? all : /** @type {Nested[]} */ (all)[index]);
  if (!weights) return normal(entry(means[state], column), entry(ownOf(covariances, state), column));
  const peaks = means[state].map((own, c) => normal(entry(own, column), entry(ownOf(covariances[state], c), column)));
  const mix = (/** @type {(peak: Law) => number} */ of) =>
    peaks.reduce((sum, peak, c) => sum + weights[state][c] * of(peak), 0);
  const mean = mix((peak) => peak.mean);
  const deviation = Math.sqrt(mix((peak) => peak.deviation ** 2 + (peak.mean - mean) ** 2));
  return { mean, deviation, peaks, density: (x) => mix((peak) => peak.density(x)) };
}

/** @param {Emission} emission @param {number} state @param {number} column @returns {Law} */
export function student({ means, scales, degrees_of_freedom }, state, column) {
  const [mean, square, freedom] = [means, scales, degrees_of_freedom].map((field) => entry(field[state], column));
  const logPeak = logGamma((freedom + 1) / 2) - logGamma(freedom / 2) - Math.log(freedom * Math.PI * square) / 2;
  return {
    mean,
    deviation: Math.sqrt((square * freedom) / Math.max(freedom - 2, 0)),
    freedom,
    peaks: [{ mean, deviation: Math.sqrt(square) }],
    density: (x) => Math.exp(logPeak - ((freedom + 1) / 2) * Math.log1p((x - mean) ** 2 / (freedom * square))),
  };
}

/** @param {Emission} emission @param {number} state @param {number} column @returns {Law} */
export function poisson({ rates }, state, column) {
  const mean = rates[state][column];
  return { mean, deviation: Math.sqrt(mean), density: (x) => Math.exp(xLogY(x, mean) - mean - logGamma(x + 1)) };
}

/** @param {Emission} emission @param {number} state @param {number} column @returns {Law} */
export function negativeBinomial({ means, sizes }, state, column) {
  const mean = entry(means[state], column);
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
