/** @import { Analysis, Densities, Model, Report, Trace } from "./types.js" */
import { get } from "./api.js";
import { chart, named, WHOLE_STEPS } from "./chart.js";
import { DATA, INK, statesOf } from "./colours.js";
import { sorted, tally } from "./decimate.js";
import { card, choice } from "./dom.js";
import { categoryNames, categoryProbabilities, FAMILIES, familyOf, mainCategories, partOf } from "./families.js";
import { listed, percent, shortened } from "./format.js";
import { columnLabels } from "./labels.js";
import { zeroProbabilities } from "./parameters.js";
import { target } from "./query.js";
import { remark, slot } from "./slot.js";

const TITLE = "Distributions";
const MAX_CATEGORIES = 20;
const MIN_VISIBLE_SHARE = 0.02; // a curve that is scaled by less lies flat on the axis
const RADIANS = {
  splits: () => [-1, -0.5, 0, 0.5, 1].map((turns) => turns * Math.PI),
  values: () => ["−π", "−π/2", "0", "π/2", "π"],
};

/** @param {ArrayLike<number> & Iterable<number>} values */
const total = (values) => [...values].reduce((sum, value) => sum + (value || 0), 0);

/** @param {number} from @param {number} step @param {number} length */
const steps = (from, step, length) => Array.from({ length }, (_, i) => from + i * step);

/** Whether a state's distribution differs from row to row. @param {Model} model @param {number} column */
const varies = ({ emission, emission_covariates: regression }, column) =>
  Boolean(emission.ar_order || (regression && (regression.columns?.includes(column) ?? true)));

/** Each state's share of the rows on show, or else of those that it was fitted to, or else of a long run.
 * @param {Report} report @param {AbortSignal} signal @returns {Promise<number[]>} */
async function weightsOf({ id, model, result, analysis }, signal) {
  const diagnostics = analysis?.diagnostics ?? result?.diagnostics;
  if (diagnostics) return diagnostics.states.map(({ occupancy }) => occupancy ?? 0);
  const rows = model.evidence?.rows ?? [];
  if (total(rows) > 0) return rows.map((own) => own / total(rows));
  return (await get(`models/${id}/marginals`, signal)).long_run;
}

/** Each state's distribution, over the data's if there is any. @param {Report} report */
export function distributionCard(report) {
  const { model, analysis } = report;
  const categorical = FAMILIES[model.emission_type].categorical;
  if (model.emission.ar_order && !categorical && !analysis)
    return card(
      TITLE,
      "In an autoregression they depend on the rows before. Apply the model to a file to see its rows by state.",
      [],
    );
  const { box, fill } = slot("The distributions");
  const draw = () =>
    fill((signal) => {
      const column = columnMenu.selectedIndex;
      const family = familyOf(model, column);
      const values = analysis && [analysis.columns[column]];
      if (categorical) return categoryView(model, analysis?.columns);
      if (family.categorical) return categoryView(partOf(model, column), values);
      if (family.support === "binary") return categoryView(asSymbols(model, column), values);
      return numberView(report, column, signal);
    });
  const columnMenu = choice("Column", columnLabels(model).slice(0, categorical ? 1 : undefined), draw);
  void draw();
  return card(TITLE, `What each state emits${analysis ? ", beside the data" : ""}.`, [box], [columnMenu]);
}

/** A column of flags as a model of the symbols 0 and 1. @param {Model} model @param {number} column @returns {Model} */
function asSymbols(model, column) {
  const ones = /** @type {number[][]} */ (partOf(model, column).emission.probabilities);
  const probabilities = ones.map((own) => own[model.emission.columns ? 0 : column]).map((p) => [1 - p, p]);
  return { ...model, emission: { symbols: [0, 1], probabilities } };
}

/**
 * Each state's curve, scaled by any weight, over the bins if there are any.
 * @param {string} id @param {number} column @param {number[] | undefined} weights @param {Bins | undefined} bins
 * @param {AbortSignal} signal
 */
async function densityCurves(id, column, weights, bins, signal) {
  const [from = "", to = ""] = bins?.curveRange ?? [];
  /** @type {Densities} */
  const { x, densities } = await get(
    target(`models/${id}/densities`, { column: `${column}`, from: `${from}`, to: `${to}` }),
    signal,
  );
  return { x, curves: densities.map((curve, state) => curve.map((density) => (weights?.[state] ?? 1) * density)) };
}

/** The values that have a place on the plot: angles from −π to π, and positive values without their zeros.
 * @param {Float64Array} values @param {string} [support] */
function plotted(values, support) {
  if (support === "angle") return values.map((angle) => Math.atan2(Math.sin(angle), Math.cos(angle)));
  return support === "positive" ? values.map((value) => value || NaN) : values;
}

/** The histogram of the rows that are decoded to each state.
 * @param {Analysis} analysis @param {Float64Array} values @param {Bins} bins @param {number} rows */
const decodedCurves = ({ model, states }, values, bins, rows) => ({
  x: bins.centres,
  curves: model.transition.map((_, state) =>
    histogram(
      values.filter((_, row) => states[row] === state),
      bins,
      rows,
    ),
  ),
});

/** A density cannot show the mass at zero, so a sentence gives it.
 * @param {Model} model @param {number} column @param {number} zeroShare of the data, or NaN without any */
function zeroNote(model, column, zeroShare) {
  const probabilities = zeroProbabilities(model, column);
  if (!probabilities) return "";
  const byState = statesOf(model).map(({ label }, state) => `${percent(probabilities[state])} in ${label}`);
  const data = Number.isNaN(zeroShare) ? "" : `, and they are ${percent(zeroShare)} of the data`;
  return ` Exact zeros are not drawn. Their probability is ${listed(byState)}${data}.`;
}

/** @param {Report} report @param {number} column @param {AbortSignal} signal */
async function numberView(report, column, signal) {
  const { id, model, analysis } = report;
  const { continuous, support } = familyOf(model, column);
  const all = analysis?.columns[column] ?? new Float64Array();
  const rows = all.reduce((count, value) => count + Number(!Number.isNaN(value)), 0);
  const shown = plotted(all, support);
  const values = sorted(shown);
  const bins = values.length ? binsFor(values, continuous, support) : undefined;
  const decoded = analysis && bins && varies(model, column);
  const shares = await weightsOf(report, signal);
  // Over a histogram the curves must add up to it, however flat that leaves one.
  const weights = bins || Math.min(...shares) >= MIN_VISIBLE_SHARE ? shares : undefined;
  const { x, curves } = decoded
    ? decodedCurves(analysis, shown, bins, rows)
    : await densityCurves(id, column, weights, bins, signal);
  /** @type {Trace[]} */
  const traces = statesOf(model).map((state, k) => ({
    ...state,
    x,
    y: curves[k],
    line: 2,
    dots: (!continuous && x.length < 30) || decoded ? 5 : 0,
  }));
  if (!decoded && weights && curves.length > 1)
    traces.unshift({
      label: "All states",
      colour: INK,
      x,
      y: x.map((_, i) => total(curves.map((curve) => curve[i]))),
      line: 1,
      dashed: true,
    });
  if (bins)
    traces.unshift({ label: "Data", colour: DATA, x: bins.centres, y: histogram(values, bins, rows), bars: 0.92 });
  const plot = chart(traces, {
    x: {
      label: shortened(columnLabels(model)[column], 48),
      ...(!continuous && { incrs: WHOLE_STEPS }),
      ...(support === "angle" && RADIANS),
    },
    y: { label: continuous ? "Density" : "Probability" },
    margin: (bins?.width ?? Number(!continuous)) / 2,
    fromZero: true,
  });
  const scaling = weights ? "is scaled by its share of the rows" : "is drawn at full size, since some states are rare";
  const note = decoded
    ? `The lines count the rows decoded to each state, whose distribution varies with ${model.emission.ar_order ? "the rows before" : "the covariates"}.`
    : `Each state’s curve ${scaling}${varies(model, column) ? ", and holds at typical covariates" : ""}.`;
  return [plot, remark(note + zeroNote(model, column, 1 - values.length / rows))];
}

/** Bins over the whole circle, or else over all but the farthest thousandth of the data at each end.
 * @param {Float64Array} values in order @param {boolean} continuous @param {string} [support] */
function binsFor(values, continuous, support) {
  const tail = Math.floor(values.length / 1000);
  const ends = [values[tail], values[values.length - 1 - tail]];
  const [low, high] = support === "angle" ? [-Math.PI, Math.PI] : ends;
  const count = Math.min(60, Math.ceil(1.5 * Math.sqrt(values.length)) + 2);
  if (!continuous) {
    const width = Math.max(1, Math.ceil((high - low) / (count - 1)));
    const length = Math.max(2, Math.floor((high - low) / width) + 1);
    const curveRange = [low - 0.5, low + length * width - 0.5];
    return { width, centres: steps(low + (width - 1) / 2, width, length), curveRange };
  }
  // A hair wider, so that the greatest value falls in the last bin.
  const width = ((1 + 1e-9) * (high - low || Math.abs(low) / 10 || 1)) / count;
  // A density may be infinite at an end of its support, which would flatten the rest of the plot.
  const inset = support === "positive" || support === "share" ? width / 4 : 0;
  return {
    width,
    centres: steps(low + width / 2, width, count),
    curveRange: [low + inset, low + count * width - inset],
  };
}

/** @typedef {ReturnType<typeof binsFor>} Bins */

/** @param {Float64Array} values @param {Bins} bins @param {number} among the rows that make an area of 1 */
function histogram(values, { centres, width }, among) {
  const counts = tally(
    values.map((value) => Math.min(Math.floor((value - centres[0]) / width + 0.5 + 1e-12), centres.length)),
    centres.length + 1,
  );
  return centres.map((_, bin) => counts[bin] / (among * width));
}

/** @param {Model} model @param {Float64Array[]} [columns] of the data */
function categoryView(model, columns) {
  const names = categoryNames(model);
  const shown = mainCategories(model, MAX_CATEGORIES);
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
  const over = model.emission.ar_order ? ", over a long stay" : "";
  const where = model.emission_covariates ? ", at typical covariates" : "";
  return [plot, remark(`Each state’s probability of ${which}${over}${where}.`)];
}
