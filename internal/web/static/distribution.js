/** @import { Analysis, Densities, Model, Trace } from "./types.js" */
import { get } from "./api.js";
import { chart, named, WHOLE_STEPS } from "./chart.js";
import { DATA, INK, statesOf } from "./colours.js";
import { sorted, tally } from "./decimate.js";
import { card, el, menu } from "./dom.js";
import {
  categoryNames,
  categoryProbabilities,
  columnNames,
  FAMILIES,
  familyOf,
  mainCategories,
  partOf,
} from "./families.js";
import { shortened } from "./format.js";
import { target } from "./query.js";

const TITLE = "Distributions";
const MOST_CATEGORIES = 20;

/** @param {ArrayLike<number> & Iterable<number>} values */
const total = (values) => [...values].reduce((sum, value) => sum + (value || 0), 0);

/** @param {number} from @param {number} step @param {number} length */
const steps = (from, step, length) => Array.from({ length }, (_, i) => from + i * step);

/**
 * Each state's distribution, over the data's if there is any.
 * @param {string} id @param {Model} model @param {number[]} weights each state's share of the rows @param {Analysis} [analysis]
 */
export async function distributionCard(id, model, weights, analysis) {
  const { emission } = model;
  if (FAMILIES[model.emission_type].categorical) {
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
  /** @param {number} column */
  const chartOf = async (column) =>
    familyOf(model, column).categorical
      ? shareChart(partOf(model, column), analysis && [analysis.columns[column]]).plot
      : numberChart(id, model, column, weights, analysis);
  let shown = Promise.resolve();
  const columnMenu = menu("Column", columnNames(model), (column) => {
    const content = chartOf(column).catch((error) => el("p", {}, `The curves could not be drawn: ${error.message}`));
    shown = shown.then(async () => box.replaceChildren(await content)); // in order, so that the last choice stays
  });
  await shown;
  const note = emission.ar_order
    ? "The rows decoded to each state, since in an autoregression no one curve describes a state."
    : `Each state’s curve is scaled by its share of the rows.${emission.columns?.some(({ symbols }) => symbols) ? " Symbols have each state’s own probabilities." : ""}`;
  return card(TITLE, note, [box], [columnMenu]);
}

/**
 * Each state's curve, scaled by its weight, over the bins if there are any.
 * @param {string} id @param {number} column @param {number[]} weights @param {Bins} [bins]
 */
async function densityCurves(id, column, weights, bins) {
  const from = bins && bins.centres[0] - bins.width / 2;
  const to = bins && bins.centres[bins.centres.length - 1] + bins.width / 2;
  /** @type {Densities} */
  const { x, densities } = await get(
    target(`models/${id}/densities`, { column: `${column}`, from: `${from ?? ""}`, to: `${to ?? ""}` }),
  );
  return { x, curves: densities.map((curve, state) => curve.map((density) => weights[state] * density)) };
}

/** The histogram of the rows that are decoded to each state.
 * @param {Analysis} analysis @param {number} column @param {Bins} bins @param {number} rows */
const decodedCurves = ({ model, columns, states }, column, bins, rows) => ({
  x: bins.centres,
  curves: model.transition.map((_, state) =>
    histogram(
      columns[column].filter((_, row) => states[row] === state),
      bins,
      rows,
    ),
  ),
});

/** @param {string} id @param {Model} model @param {number} column @param {number[]} weights @param {Analysis} [analysis] */
async function numberChart(id, model, column, weights, analysis) {
  const counts = !familyOf(model, column).continuous;
  const values = analysis ? sorted(analysis.columns[column]) : new Float64Array();
  const bins = values.length ? binsFor(values, counts) : undefined;
  const decoded = analysis && bins && model.emission.ar_order;
  const { x, curves } = decoded
    ? decodedCurves(analysis, column, bins, values.length)
    : await densityCurves(id, column, weights, bins);
  /** @type {Trace[]} */
  const traces = statesOf(model).map((state, k) => ({
    ...state,
    x,
    y: curves[k],
    line: 2,
    dots: (counts && x.length < 30) || decoded ? 5 : 0,
  }));
  if (!decoded && curves.length > 1)
    traces.unshift({
      label: "All states",
      colour: INK,
      x,
      y: x.map((_, i) => total(curves.map((curve) => curve[i]))),
      line: 1,
      dashed: true,
    });
  if (bins) traces.unshift({ label: "Data", colour: DATA, x: bins.centres, y: histogram(values, bins), bars: 0.92 });
  return chart(traces, {
    x: { label: shortened(columnNames(model)[column], 48), ...(counts && { incrs: WHOLE_STEPS }) },
    y: { label: counts ? "Probability" : "Density" },
    margin: (bins?.width ?? Number(counts)) / 2,
    fromZero: true,
  });
}

/** Bins over all but the farthest thousandth of the data at each end.
 * @param {Float64Array} values in order @param {boolean} counts */
function binsFor(values, counts) {
  const tail = Math.floor(values.length / 1000);
  let low = values[tail];
  const high = values[values.length - 1 - tail];
  const count = Math.min(60, Math.ceil(1.5 * Math.sqrt(values.length)) + 2);
  let width = (high - low) / (count - 1) || Math.abs(low) / 10 || 1;
  if (counts) {
    width = Math.max(1, Math.ceil(width));
    low += (width - 1) / 2;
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

/** @param {Model} model @param {Float64Array[]} [columns] of the data */
function shareChart(model, columns) {
  const names = categoryNames(model);
  const shown = mainCategories(model, MOST_CATEGORIES);
  const states = statesOf(model);
  const width = 0.7 / states.length;
  const probabilities = categoryProbabilities(model);
  /** @type {Trace[]} */
  const traces = states.map((state, k) => ({
    ...state,
    x: steps(width * (k - (states.length - 1) / 2), 1, shown.length),
    y: shown.map((category) => probabilities[k][category]),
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
