/** @import { Diagnostics, Emission, Marginal, Model } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { statesOf } from "./colours.js";
import { card, el, swatch } from "./dom.js";
import {
  categoryNames,
  categoryProbabilities,
  columnNames,
  FAMILIES,
  familyOf,
  mainCategories,
  partOf,
} from "./families.js";
import { number, percent, tenths } from "./format.js";

/**
 * A row for each state.
 * @param {Model} model @param {string} corner @param {Child[]} headings @param {(state: number) => HTMLElement[]} cells
 */
function stateTable(model, corner, headings, cells, className = "") {
  const rows = statesOf(model).map(({ colour, label }, state) =>
    el("tr", {}, el("th", { scope: "row" }, swatch(colour, label)), ...cells(state)),
  );
  const head = el("tr", {}, ...[corner, ...headings].map((heading) => el("th", { scope: "col" }, heading)));
  return el(
    "div",
    { className: "scroll" },
    el("table", { className }, el("thead", {}, head), el("tbody", {}, ...rows)),
  );
}

/** @param {Model} model */
const shareColumns = (model, prefix = "") => {
  const names = categoryNames(model);
  const probabilities = categoryProbabilities(model);
  return mainCategories(model, 8).map((category) => ({
    heading: prefix + names[category],
    cells: probabilities.map((row) => percent(row[category])),
  }));
};

/** @param {number | null} x */
const numberOrInfinity = (x) => (x === null ? "∞" : number(x));

/** @param {Model} model @param {Marginal[]} marginals @returns {{heading: string, cells: string[]}[]} */
function emissionColumns(model, marginals) {
  if (FAMILIES[model.emission_type].categorical) return shareColumns(model);
  const { intercepts } = model.emission;
  const coefficients = /** @type {number[][][][] | undefined} */ (model.emission.coefficients);
  return columnNames(model).flatMap((heading, column) => {
    if (familyOf(model, column).categorical) return shareColumns(partOf(model, column), `${heading}: `);
    const { means, standard_deviations } = marginals[column];
    const cells = (intercepts?.map((row) => row[column]) ?? means).map(
      (centre, state) =>
        `${centre === null ? "undefined" : number(centre)} ± ${numberOrInfinity(standard_deviations[state])}`,
    );
    const lags = coefficients?.map((own) => own[column].map((lag) => number(lag[column])).join(", "));
    return [{ heading, cells }, ...(lags ? [{ heading: "Own lags", cells: lags }] : []), ...tailColumns(model, column)];
  });
}

/** The degrees of freedom of a column, if it has any. @param {Model} model @param {number} column */
function tailColumns(model, column) {
  const cells = partOf(model, column).emission.degrees_of_freedom?.map((own) =>
    tenths(Number(Array.isArray(own) ? own[model.emission.columns ? 0 : column] : own)),
  );
  return cells ? [{ heading: "d.f.", cells }] : [];
}

/** @param {Emission} emission */
function emissionNote({ probabilities, ar_order }) {
  if (probabilities && ar_order) return "Each main symbol has its share of a long stay in the state.";
  if (probabilities) return "Each main category has its probability.";
  if (ar_order)
    return "Each column has its intercept ± the noise’s standard deviation, and the coefficients of its own lags.";
  return "Each column of numbers has its mean ± standard deviation.";
}

/** @param {Model} model @param {Marginal[]} marginals @param {Diagnostics} [diagnostics] */
export function statesCard(model, marginals, diagnostics) {
  const columns = [
    ...(diagnostics
      ? [{ heading: "Share", cells: diagnostics.states.map(({ occupancy }) => percent(occupancy)) }]
      : []),
    {
      heading: "Mean stay",
      cells:
        model.dwell?.means.map(tenths) ??
        model.transition.map((row, state) => (row[state] < 1 ? tenths(1 / (1 - row[state])) : "for good")),
    },
    ...emissionColumns(model, marginals),
  ];
  const table = stateTable(
    model,
    "State",
    columns.map(({ heading }) => heading),
    (state) => columns.map(({ cells }) => el("td", {}, cells[state])),
  );
  return card("States", `Stays are in rows. ${emissionNote(model.emission)}`, [table]);
}

/** @param {Model} model @param {Diagnostics} diagnostics */
export const visitTable = (model, diagnostics) =>
  stateTable(model, "Decoded", ["Stays", "Mean", "Longest"], (state) => {
    const { n_visits, mean, longest } = diagnostics.states[state].dwell;
    return [number(n_visits), tenths(mean), number(longest)].map((text) => el("td", {}, text));
  });

/** @param {number} probability */
function transitionCell(probability) {
  const text =
    probability < 1e-12
      ? "0"
      : probability < 1e-4
        ? probability.toExponential(0).replace("-", "−")
        : probability.toFixed(4);
  const cell = el("td", { title: String(probability) }, text);
  const shade = 0.03 + 0.27 * Math.sqrt(probability); // the root lets the rare moves show
  cell.style.background = `rgb(60 75 90 / ${shade})`;
  return cell;
}

/** @param {Model} model */
export function transitionCard(model) {
  const headings = statesOf(model).map(({ colour, label }) => swatch(colour, label));
  const table = stateTable(
    model,
    "From \\ to",
    headings,
    (state) => model.transition[state].map(transitionCell),
    "matrix",
  );
  const note = `The probability of each move, ${model.dwell ? "when a stay ends" : "from one row to the next"}.`;
  return card("Transitions", note, [table]);
}
