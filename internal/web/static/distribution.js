/** @import { Analysis, Law, Model, Trace } from "./types.js" */
import { chart, named, WHOLE_STEPS } from "./chart.js";
import { DATA, INK, statesOf } from "./colours.js";
import { sorted, tally } from "./decimate.js";
import { card, el, menu } from "./dom.js";
import { categoryNames, columnNames, FAMILIES, lawsOf, mainCategories, partOf } from "./families.js";
import { shortened } from "./format.js";

const TITLE = "Distributions";
const MOST_CATEGORIES = 20;

/** @param {ArrayLike<number> & Iterable<number>} values */
const total = (values) => [...values].reduce((sum, value) => sum + (value || 0), 0);

/** @param {number} from @param {number} step @param {number} length */
const steps = (from, step, length) => Array.from({ length }, (_, i) => from + i * step);

/**
 * Each state's distribution, over the data's if there is any.
 * @param {Model} model @param {number[]} weights each state's share of the rows @param {Analysis} [analysis]
 */
export function distributionCard(model, weights, analysis) {
  const { emission } = model;
  if (emission.probabilities) {
    const { note, plot } = shareChart(model, analysis?.columns);
    return card(TITLE, note, [plot]);
  }
  if (emission.ar_order && !analysis)
    return card(
      TITLE,
      "In an autoregression they depend on the rows before. Apply the model to a file to see its rows by state.",
      [],
    );
  const box = el("div");
  const columnMenu = menu("Column", columnNames(model), (column) => {
    const part = partOf(model, column);
    box.replaceChildren(
      part.emission.symbols
        ? shareChart(part, analysis && [analysis.columns[column]]).plot
        : numberChart(model, column, weights, analysis),
    );
  });
  const note = emission.ar_order
    ? "The rows decoded to each state, since in an autoregression no one curve describes a state."
    : `Each state’s curve is scaled by its share of the rows.${emission.columns?.some(({ symbols }) => symbols) ? " Symbols have each state’s own probabilities." : ""}`;
  return card(TITLE, note, [box], [columnMenu]);
}

/** @param {Model} model @param {number} column @param {number[]} weights @param {Analysis} [analysis] */
function numberChart(model, column, weights, analysis) {
  const { counts = false } = FAMILIES[partOf(model, column).emission_type];
  const laws = lawsOf(model, column);
  const peaks = laws?.flatMap((law) => law.peaks ?? [law]) ?? [];
  const cells = analysis?.columns[column];
  const values = cells && sorted(cells);
  const bins = binsFor(peaks, values, counts);
  const x = counts || !laws ? bins.centres : curvePoints(peaks, bins);
  const curves = weights.map((weight, state) => {
    if (laws) return x.map((at) => weight * (counts ? meanMass(laws[state], at, bins.width) : laws[state].density(at)));
    return histogram(
      cells?.filter((_, row) => analysis?.states[row] === state) ?? new Float64Array(),
      bins,
      values?.length,
    );
  });
  /** @type {Trace[]} */
  const traces = statesOf(model).map((state, k) => ({
    ...state,
    x,
    y: curves[k],
    line: 2,
    dots: (counts && x.length < 30) || !laws ? 5 : 0,
  }));
  if (laws && laws.length > 1)
    traces.unshift({
      label: "All states",
      colour: INK,
      x,
      y: x.map((_, i) => total(curves.map((curve) => curve[i]))),
      line: 1,
      dashed: true,
    });
  if (values?.length)
    traces.unshift({ label: "Data", colour: DATA, x: bins.centres, y: histogram(values, bins), bars: 0.92 });
  return chart(traces, {
    x: { label: shortened(columnNames(model)[column], 48), ...(counts && { incrs: WHOLE_STEPS }) },
    y: { label: counts ? "Probability" : "Density" },
    margin: bins.width / 2,
    fromZero: true,
  });
}

/** @typedef {Pick<Law, "mean" | "deviation">} Peak */

/**
 * Bins over all but the farthest thousandth of the data at each end, or with no data over the laws.
 * @param {Peak[]} laws @param {Float64Array | undefined} values in order @param {boolean} counts
 */
function binsFor(laws, values, counts) {
  const tail = Math.floor((values?.length ?? 0) / 1000);
  let low = values?.[tail] ?? Math.min(...laws.map(({ mean, deviation }) => mean - 4 * deviation));
  const high = values?.at(-1 - tail) ?? Math.max(...laws.map(({ mean, deviation }) => mean + 4 * deviation));
  const count = Math.min(60, Math.ceil(1.5 * Math.sqrt(values?.length || Infinity)) + 2);
  let width = (high - low) / (count - 1) || (laws[0]?.deviation ?? 1);
  if (counts) {
    width = Math.max(1, Math.ceil(width));
    low = Math.max(0, Math.floor(low)) + (width - 1) / 2;
  }
  return { width, centres: steps(low, width, Math.max(2, Math.round((high - low) / width) + 1)) };
}

/** @typedef {ReturnType<typeof binsFor>} Bins */

/** @param {Float64Array} values @param {Bins} bins @param {number} among the rows that make an area of 1 */
function histogram(values, { centres, width }, among = values.length) {
  const counts = tally(
    values.map((value) => Math.min(Math.round((value - centres[0]) / width), centres.length)),
    centres.length + 1,
  );
  return centres.map((_, bin) => counts[bin] / (among * width));
}

/** An even grid, and more points around each mean, so that a narrow state is not stepped over.
 * @param {Peak[]} laws @param {Bins} bins */
function curvePoints(laws, { centres, width }) {
  const [low, span] = [centres[0] - width / 2, centres.length * width];
  const near = laws.flatMap(({ mean, deviation }) => steps(mean - 4 * deviation, deviation / 4, 33));
  return [...new Set([...steps(low, span / 160, 161), ...near.filter((x) => low < x && x < low + span)])].sort(
    (a, b) => a - b,
  );
}

/** The mean probability of the counts in a bin; of an even sample of them if it is wide.
 * @param {Law} law @param {number} centre @param {number} width */
function meanMass(law, centre, width) {
  const samples = Math.min(width, 64);
  return (
    total(steps(centre - (width - 1) / 2, width / samples, samples).map((x) => law.density(Math.round(x)))) / samples
  );
}

/** @param {Model} model @param {Float64Array[]} [columns] of the data */
function shareChart(model, columns) {
  const names = categoryNames(model);
  const shown = mainCategories(model, MOST_CATEGORIES);
  const states = statesOf(model);
  const width = 0.7 / states.length;
  /** @type {Trace[]} */
  const traces = states.map((state, k) => ({
    ...state,
    x: steps(width * (k - (states.length - 1) / 2), 1, shown.length),
    y: shown.map((category) => model.emission.probabilities[k][category]),
    bars: 0.7 * width,
  }));
  if (columns) {
    const counts = model.emission.symbols ? tally(columns[0], names.length) : columns.map(total);
    const all = total(counts);
    traces.unshift({
      label: "Data",
      colour: DATA,
      x: [...shown.keys()],
      y: shown.map((category) => counts[category] / all),
      bars: 0.84,
    });
  }
  const labels = shown.map((category) => shortened(names[category], Math.max(3, Math.floor(44 / shown.length))));
  const which =
    shown.length < names.length ? `the ${shown.length} likeliest of ${names.length} categories` : "each category";
  const plot = chart(traces, { x: named(labels), y: { label: "Probability" }, margin: 0.4, fromZero: true });
  return { plot, note: `Each state’s probability of ${which}.` };
}
