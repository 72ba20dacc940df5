/** @import { Analysis, Cell, Decoding, Diagnostics, FileSegment, Model, Row, Segment, Table, Upload } from "./types.js" */
import { post } from "./api.js";
import { columnNames, partOf } from "./families.js";

// At about 20 characters each, more would pass the longest string that a browser can parse.
const MAX_PROBABILITIES = 20e6;

/**
 * Joins sequences of rows into one array for each column.
 * @param {(Row[] | undefined)[]} sequences @param {number} width
 * @param {(cell: Cell, column: number) => number} read a cell that is not missing
 */
function joinColumns(sequences, width, read = (cell) => Number(cell)) {
  const rows = sequences.reduce((sum, sequence) => sum + (sequence?.length ?? 0), 0);
  return Array.from({ length: width }, (_, column) => {
    const values = new Float64Array(rows);
    let at = 0;
    for (const sequence of sequences) {
      for (const row of sequence ?? []) {
        const cell = Array.isArray(row) ? row[column] : row;
        values[at++] = cell === null ? NaN : read(cell, column);
      }
    }
    return values;
  });
}

/** The rows of a sequence, from the first in time to the last. @param {Table["sequences"][number]} sequence */
function timeOrder({ n_rows, positions }) {
  const rows = Uint32Array.from({ length: n_rows }, (_, row) => row);
  return positions ? rows.sort((a, b) => positions[a] - positions[b]) : rows;
}

/**
 * Replies list rows in the file's order, and plots need them in time order.
 * @param {Uint32Array} order @param {unknown[]} lists each absent, or with an entry for each row
 */
function sortInTime(order, lists) {
  for (const list of lists.filter(Array.isArray)) {
    const before = [...list];
    order.forEach((row, at) => (list[at] = before[row]));
  }
}

/**
 * The service lists a segment in pieces where its rows lie apart in the file. This joins them, in time order.
 * @param {FileSegment[]} pieces @param {Uint32Array} order @param {number} sequence @param {number} start its first row
 */
function segmentsInTime(pieces, order, sequence, start) {
  const pieceOf = new Int32Array(order.length).fill(-1);
  pieces.forEach(({ from, to }, piece) => pieceOf.fill(piece, from, to));
  /** @type {Segment[]} */
  const segments = [];
  order.forEach((row, at) => {
    if (pieceOf[row] < 0) return;
    const { state } = pieces[pieceOf[row]];
    const last = segments.at(-1);
    // Neighbours in the file that the service has parted have a gap between them.
    const parted = Math.abs(row - order[at - 1]) === 1 && pieceOf[row] !== pieceOf[order[at - 1]];
    if (last?.state === state && last.to === start + at && !parted) last.to++;
    else segments.push({ sequence, state, from: start + at, to: start + at + 1 });
  });
  return segments;
}

/**
 * Has the service read, decode and check a file, and gathers the replies for plotting.
 * @param {string} id @param {Model} model @param {Upload} upload @param {AbortSignal} signal
 * @returns {Promise<Analysis>}
 */
export async function analyse(id, model, upload, signal) {
  const width = columnNames(model).length;
  /** @type {Diagnostics} */
  const { sequences: checked = [], ...diagnostics } = await post(
    `models/${id}/diagnose`,
    upload,
    { include: "pseudo_residuals" },
    signal,
  );
  const rowCount = checked.reduce((sum, { pseudo_residuals }) => sum + (pseudo_residuals?.length ?? 0), 0);
  const withProbabilities = rowCount * model.transition.length <= MAX_PROBABILITIES;
  const column_types = model.emission.columns?.map(({ emission_type }) => emission_type).join() ?? "";
  /** @type {[Table, Decoding]} */
  const [table, { sequences: decoded }] = await Promise.all([
    post("tables", upload, { include: "values", emission_type: model.emission_type, column_types }, signal),
    post(`models/${id}/decode`, upload, { include: withProbabilities ? "segments,probabilities" : "segments" }, signal),
  ]);

  const orders = table.sequences.map(timeOrder);
  table.sequences.forEach(({ positions, observations, labels }, at) => {
    const { states, probabilities } = decoded[at];
    if (positions) sortInTime(orders[at], [observations, labels, states, probabilities, checked[at].pseudo_residuals]);
  });
  const residuals = joinColumns(
    checked.map(({ pseudo_residuals }) => pseudo_residuals),
    width,
  );

  const codes = residuals.map(
    (_, column) => new Map(partOf(model, column).emission.symbols?.map((symbol, code) => [String(symbol), code])),
  );
  const observations = table.sequences.map(({ observations }) =>
    typeof observations === "string" ? [...observations] : observations,
  );
  let rows = 0;
  const starts = table.sequences.map(({ n_rows }) => (rows += n_rows) - n_rows);
  return {
    model,
    columns: joinColumns(observations, width, (cell, column) =>
      codes[column].size ? (codes[column].get(String(cell)) ?? NaN) : Number(cell),
    ),
    labels: table.sequences[0].labels && table.sequences.flatMap(({ labels }) => labels ?? []),
    starts,
    segments: decoded.flatMap(({ segments = [] }, at) => segmentsInTime(segments, orders[at], at, starts[at])),
    sequenceNames: table.sequences.map(({ name }, at) => name ?? `Sequence ${at}`),
    states: new Uint16Array(
      joinColumns(
        decoded.map(({ states }) => states),
        1,
      )[0],
    ),
    posterior: withProbabilities
      ? joinColumns(
          decoded.map(({ probabilities }) => probabilities),
          model.transition.length,
        )
      : [],
    residuals,
    logLikelihood: decoded.reduce((sum, { log_likelihood }) => sum + log_likelihood, 0),
    diagnostics,
  };
}
