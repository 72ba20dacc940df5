import assert from "node:assert/strict";
import { test } from "node:test";
import { bucketEdges, extremes, means, sorted, tally } from "../static/decimate.js";
import { FAMILIES } from "../static/families.js";

test("buckets cover the rows, and keep each state's extremes", () => {
  const values = Float64Array.of(9, 1, -7, NaN, 3, 2, NaN, 9);
  const edges = bucketEdges(1, 7, 2);
  assert.deepEqual(edges, [1, 4, 7]);
  assert.deepEqual(bucketEdges(3, 5, 1000), [3, 4, 5]);
  const { least, most } = extremes(values, Uint16Array.of(0, 0, 0, 1, 1, 0, 0, 0), 2, edges);
  assert.deepEqual([...least], [-7, Infinity, 2, 3]);
  assert.deepEqual([...most], [1, -Infinity, 2, 3]);
  assert.deepEqual(means(values, [0, 2, 3]), [5, -7]);
  assert.deepEqual([...tally(values, 4, 1, 7)], [0, 1, 1, 1]);
  assert.deepEqual([...sorted(values)], [-7, 1, 2, 3, 9, 9]);
});

for (const [family, emission, variance] of /** @type {[string, any, number][]} */ ([
  [
    "gaussian",
    {
      means: [[0, 30]],
      covariances: [
        [
          [1, 2],
          [2, 9],
        ],
      ],
    },
    9,
  ],
  ["gaussian", { means: [[0, 30]], covariances: [[1, 9]] }, 9],
  ["gaussian", { means: [[0, 30]], covariances: [9] }, 9],
  [
    "gaussian",
    {
      covariance_type: "tied",
      means: [[0, 30]],
      covariances: [
        [1, 2],
        [2, 9],
      ],
    },
    9,
  ],
  [
    "gaussian",
    {
      weights: [[0.5, 0.5]],
      means: [
        [
          [0, 26],
          [0, 34],
        ],
      ],
      covariances: [[4, 8]],
    },
    22,
  ],
  ["student_t", { means: [[0, 30]], scales: [[1, 4.75]], degrees_of_freedom: [[3, 40]] }, 5],
  ["poisson", { rates: [[0, 30]] }, 30],
  ["negative_binomial", { means: [[0, 30]], sizes: [[1, 2.5]] }, 390],
])) {
  test(`a ${family} curve has the mass, mean and variance of ${JSON.stringify(emission)}`, () => {
    const law = FAMILIES[family].law?.(emission, 0, 1) ?? assert.fail();
    const moment = (/** @type {number} */ power) =>
      [...Array(1000).keys()].reduce((sum, x) => sum + (x - 30) ** power * law.density(x), 0);
    for (const error of [moment(0) - 1, moment(1), moment(2) - variance, law.deviation ** 2 - variance])
      assert.ok(Math.abs(error) < 1e-6, String(error));
  });
}
