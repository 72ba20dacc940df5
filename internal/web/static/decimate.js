// A plot has far fewer pixels than a long series has rows. These reduce each pixel's rows in one
// pass, so that what is drawn grows with the width alone, and no extreme is lost.

/**
 * Cuts the rows from `from` up to `to` into at most `count` buckets, and gives their edges.
 * @param {number} from @param {number} to @param {number} count
 */
export function bucketEdges(from, to, count) {
  const buckets = Math.min(Math.ceil(count), to - from);
  return Array.from({ length: buckets + 1 }, (_, edge) => from + Math.floor((edge * (to - from)) / buckets));
}

/**
 * The least and the greatest value of each state in each bucket, at bucket × stateCount + state.
 * Where a state has none, the least is the greater.
 * @param {Float64Array} values @param {Uint16Array} states @param {number} stateCount @param {number[]} edges
 */
export function extremes(values, states, stateCount, edges) {
  const least = new Float64Array((edges.length - 1) * stateCount).fill(Infinity);
  const most = new Float64Array(least.length).fill(-Infinity);
  for (let bucket = 0; bucket < edges.length - 1; bucket++) {
    for (let row = edges[bucket], end = edges[bucket + 1]; row < end; row++) {
      const at = bucket * stateCount + states[row];
      const value = values[row]; // a missing one is NaN, and fails both tests
      if (value < least[at]) least[at] = value;
      if (value > most[at]) most[at] = value;
    }
  }
  return { least, most };
}

/** @param {Float64Array} values @param {number[]} edges */
export function means(values, edges) {
  return edges.slice(1).map((end, bucket) => {
    let sum = 0;
    for (let row = edges[bucket]; row < end; row++) sum += values[row];
    return sum / (end - edges[bucket]);
  });
}

/**
 * How often each code under codeCount occurs in some rows. NaN is not counted.
 * @param {Float64Array | Uint16Array} codes @param {number} codeCount @param {number} from @param {number} to
 */
export function tally(codes, codeCount, from = 0, to = codes.length) {
  const counts = new Uint32Array(codeCount);
  for (let row = from; row < to; row++) if (codes[row] >= 0) counts[codes[row] | 0]++;
  return counts;
}

/** The values that are not missing, in order. @param {Float64Array} values */
export function sorted(values) {
  const all = values.toSorted(); // NaN sorts last
  return all.subarray(0, all.findLastIndex((value) => !Number.isNaN(value)) + 1);
}
