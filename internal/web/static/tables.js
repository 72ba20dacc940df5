/** @import { Diagnostics, Emission, Law, Model } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { statesOf } from "./colours.js";
import { card, el, swatch } from "./dom.js";
import { categoryNames, columnNames, lawsOf, mainCategories, partOf } from "./families.js";
import { number, percent, tenths } from "./format.js";
import { entry } from "./laws.js";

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
  return mainCategories(model, 8).map((category) => ({
    heading: prefix + names[category],
    cells: model.emission.probabilities.map((row) => percent(row[category])),
  }));
};

/** @param {Law} law */
const lawText = ({ mean, deviation, freedom }) =>
  `${number(mean)} ± ${deviation === Infinity ? "∞" : number(deviation)}${freedom ? ` (${tenths(freedom)} d.f.)` : ""}`;

/** @param {Emission} emission @param {string} name @param {number} column */
const regressionColumns = ({ intercepts, coefficients, covariances }, name, column) => [
  {
    heading: name,
    cells: intercepts.map(
      (row, state) => `${number(row[column])} ± ${number(Math.sqrt(entry(covariances[state], column)))}`,
    ),
  },
  { heading: "Own lags", cells: coefficients.map((own) => own[column].map((lag) => number(lag[column])).join(", ")) },
];

/** @param {Model} model @returns {{heading: string, cells: string[]}[]} */
function emissionColumns(model) {
  if (model.emission.probabilities) return shareColumns(model);
  return columnNames(model).flatMap((heading, column) => {
    if (model.emission.ar_order) return regressionColumns(model.emission, heading, column);
    const laws = lawsOf(model, column);
    return laws ? [{ heading, cells: laws.map(lawText) }] : shareColumns(partOf(model, column), `${heading}: `);
  });
}

/** @param {Emission} emission */
function emissionNote({ probabilities, ar_order }) {
  if (probabilities) return "Each main category has its probability.";
  if (ar_order)
    return "Each column has its intercept ± the noise’s standard deviation, and the coefficients of its own lags.";
  return "Each column of numbers has its mean ± standard deviation.";
}

/** @param {Model} model @param {Diagnostics} [diagnostics] */
export function statesCard(model, diagnostics) {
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
    ...emissionColumns(model),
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
