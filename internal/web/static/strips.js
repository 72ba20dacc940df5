// The strips of the timeline. Each reduces the visible rows to buckets, and says how to paint them.
/** @import { Analysis, Brush, Strip } from "./types.js" */
import { named } from "./chart.js";
import { DATA, stateColour } from "./colours.js";
import { extremes, means, tally } from "./decimate.js";
import { categoryNames, mainCategories } from "./families.js";
import { shortened } from "./format.js";

// Extremes of so few rows would be loose specks, in which a spike is lost. A line costs a stroke for each row.
const MAX_JOINED_ROWS_PER_PIXEL = 4;

/**
 * Numbers, in their states' colours: a line while each row has room, and else each pixel's extremes.
 * @param {Analysis} analysis @param {Float64Array} values @param {string} label @param {number} height
 * @returns {Strip}
 */
export function numberStrip({ states, model, starts }, values, label, height) {
  const count = model.transition.length;
  const firstRows = new Set(starts);

  /** @param {Brush} brush @param {number} from @param {number} to */
  function paintRows({ context, x, y, unit }, from, to) {
    const roomy = x(1) - x(0) > 5 * unit;
    context.lineWidth = unit;
    for (let row = from; row < to; row++) {
      if (firstRows.has(row)) continue;
      context.strokeStyle = roomy ? DATA : stateColour(states[row]);
      context.beginPath();
      context.moveTo(x(row - 0.5), y(values[row - 1])); // a canvas ignores NaN
      context.lineTo(x(row + 0.5), y(values[row]));
      context.stroke();
    }
    for (let row = from; row < to; row++) {
      context.fillStyle = stateColour(states[row]);
      context.beginPath();
      context.arc(x(row + 0.5), y(values[row]), (roomy ? 2.75 : 1) * unit, 0, 2 * Math.PI);
      context.fill();
    }
  }

  /** @param {Brush} brush @param {Float64Array} least @param {Float64Array} most */
  function paintExtremes({ box, unit }, least, most) {
    const present = [...least.keys()].filter((at) => least[at] <= most[at]);
    present.sort((a, b) => most[b] - least[b] - (most[a] - least[a])); // so that a wide state hides no narrow one
    for (const at of present) box(stateColour(at % count), Math.floor(at / count), least[at], most[at], 1.5 * unit);
  }

  return {
    height,
    axis: { label: shortened(label, 36), space: 26 },
    view(edges) {
      const { least, most } = extremes(values, states, count, edges);
      const low = least.reduce((a, b) => Math.min(a, b));
      const high = most.reduce((a, b) => Math.max(a, b));
      const margin = 0.06 * (high - low || Math.abs(high) || 1);
      const [from, to] = [edges[0], edges[edges.length - 1]];
      const joined = to - from < MAX_JOINED_ROWS_PER_PIXEL * edges.length;
      return {
        range: low <= high ? [low - margin, high + margin] : [0, 1],
        paint: (brush) => (joined ? paintRows(brush, from, to) : paintExtremes(brush, least, most)),
      };
    },
  };
}

const MAX_LANES = 12;

/**
 * A lane for each main symbol, as thick as its share of the rows, in the colour of their commonest state.
 * @param {Analysis} analysis @returns {Strip}
 */
export function symbolStrip({ columns: [codes], states, model }) {
  const names = categoryNames(model);
  const lanes = mainCategories(model, MAX_LANES).reverse();
  const laneOf = new Map(lanes.map((symbol, lane) => [symbol, lane]));
  const rowLanes = codes.map((code) => laneOf.get(code) ?? NaN);
  return {
    height: 220,
    axis: {
      label: lanes.length < names.length ? "Commonest symbols" : "Share of each symbol",
      ...named(lanes.map((symbol) => shortened(names[symbol], 12))),
    },
    view(edges) {
      const buckets = edges.slice(1).map((end, bucket) => {
        const visits = tally(states, model.transition.length, edges[bucket], end);
        const shares = [...tally(rowLanes, lanes.length, edges[bucket], end)].map(
          (count) => count / (end - edges[bucket]),
        );
        return { shares, colour: stateColour(visits.indexOf(Math.max(...visits))) };
      });
      const scale = 0.45 / Math.max(...buckets.map(({ shares }) => Math.max(...shares)));
      return {
        range: [-0.5, lanes.length - 0.5],
        paint: ({ box }) =>
          buckets.forEach(({ shares, colour }, bucket) =>
            shares.forEach(
              (share, lane) => share > 0 && box(colour, bucket, lane - scale * share, lane + scale * share),
            ),
          ),
      };
    },
  };
}

/** The states' mean probabilities, stacked. @param {Analysis} analysis @returns {Strip} */
export function posteriorStrip({ posterior }) {
  return {
    height: 76,
    axis: { label: "Probability", splits: () => [0, 0.5, 1] },
    view: (edges) => ({
      range: [0, 1],
      paint({ box }) {
        const floors = edges.map(() => 0);
        posterior.forEach((probabilities, state) =>
          means(probabilities, edges).forEach((mean, bucket) => {
            box(stateColour(state), bucket, floors[bucket], (floors[bucket] += mean));
          }),
        );
      },
    }),
  };
}
