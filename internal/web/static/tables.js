/** @import { Diagnostics, Intervals, Marginal, Model, Report, Uncertainty, Upload } from "./types.js" */
/** @import { Child } from "./dom.js" */
/** @import { Quantity } from "./parameters.js" */
import { get, post } from "./api.js";
import { statesOf } from "./colours.js";
import { button, card, el, swatch, table } from "./dom.js";
import { estimateCells, intervalNote, numberAt } from "./estimates.js";
import { familyOf } from "./families.js";
import { number, percent, sentence, tenths } from "./format.js";
import { columnLabels } from "./labels.js";
import { emissionGroups } from "./parameters.js";
import { remark, slot } from "./slot.js";

/** @param {Child} heading @param {HTMLElement[]} cells */
const row = (heading, cells) => el("tr", {}, el("th", { scope: "row" }, heading), ...cells);

/** @param {Model} model */
const stateHeadings = (model) => statesOf(model).map(({ colour, label }) => swatch(colour, label));

/**
 * A row for each state.
 * @param {Model} model @param {Child[]} headings @param {(state: number) => HTMLElement[]} cells
 */
function stateTable(model, headings, cells, className = "") {
  const rows = stateHeadings(model).map((heading, state) => row(heading, cells(state)));
  return table(headings, [el("tbody", {}, ...rows)], className);
}

/**
 * Quantities in named groups, with a column for each state unless there are other headings.
 * @param {Model} model @param {{name?: Child, quantities: Quantity[]}[]} groups @param {Child[]} headings
 */
export function quantityTable(model, groups, headings = stateHeadings(model)) {
  const bodies = groups.map(({ name, quantities }) =>
    el(
      "tbody",
      {},
      name && el("tr", {}, el("th", { scope: "rowgroup", colSpan: headings.length + 1 }, name)),
      ...quantities.map(({ label, cells }) => row(label, cells)),
    ),
  );
  return table(["", ...headings], bodies, "quantities");
}

/** @param {Model} model @param {Intervals} [intervals] */
function statesNote(model, intervals) {
  const families = columnLabels(model).map((_, column) => familyOf(model, column));
  const has = (/** @type {(family: typeof families[0]) => boolean} */ test) => families.some(test);
  const { ar_order } = model.emission;
  const spread = ar_order ? "of the noise" : "of a state’s rows";
  const notes = [
    "Stays are in rows.",
    has(({ categorical, support }) => !categorical && support !== "angle" && support !== "binary") &&
      `After ± is the standard deviation (SD) ${spread}.`,
    has(({ support }) => support === "angle") && "Directions are in radians.",
    has(({ categorical }) => categorical) &&
      (ar_order
        ? "Each main symbol has its share of a long stay in the state."
        : "Each main category has its probability."),
    model.transition_covariates && "The stays hold at typical covariates.",
    model.emission_covariates && "The means hold at typical covariates.",
  ];
  return notes.filter(Boolean).join(" ") + intervalNote(intervals);
}

/** @param {Report} report @param {Intervals | undefined} intervals @param {Child[]} controls */
function statesCard({ id, model, result, analysis }, intervals, controls) {
  const diagnostics = analysis?.diagnostics ?? result?.diagnostics;
  const cell = estimateCells(intervals);
  const stays = model.transition.map((moves, state) => {
    const stay = model.dwell?.means[state] ?? 1 / (1 - moves[state]);
    const restsOn = model.dwell ? ["dwell", "means", state] : ["transition", state, state];
    return cell(Number.isFinite(stay) ? tenths(stay) : "for good", ["mean_stays", state], tenths, { restsOn });
  });
  const shares = diagnostics?.states.map(({ occupancy }) => el("td", {}, percent(occupancy)));
  const quantities = [...(shares ? [{ label: "Share", cells: shares }] : []), { label: "Mean stay", cells: stays }];
  const { box, fill } = slot("The states");
  void fill(async (signal) => {
    /** @type {{columns: Marginal[]}} */
    const { columns } = await get(`models/${id}/marginals`, signal);
    return [quantityTable(model, [{ quantities }, ...emissionGroups(model, columns, cell)])];
  });
  return card("States", statesNote(model, intervals), [box, ...controls]);
}

/** @param {Model} model @param {Diagnostics} diagnostics */
export const visitTable = (model, diagnostics) =>
  stateTable(model, ["Decoded", "Stays", "Mean", "Longest"], (state) => {
    const { n_visits, mean, longest } = diagnostics.states[state].dwell;
    return [number(n_visits), tenths(mean), number(longest)].map((text) => el("td", {}, text));
  });

/** @param {number} probability */
function probabilityText(probability) {
  if (probability < 1e-12) return "0";
  return probability < 1e-4 ? probability.toExponential(0).replace("-", "−") : probability.toFixed(4);
}

/** @param {Model} model @param {Intervals} [intervals] */
function transitionCard(model, intervals) {
  const estimate = estimateCells(intervals);
  const cells = (/** @type {number} */ from) =>
    model.transition[from].map((probability, to) => {
      const cell = estimate(probabilityText(probability), ["transition", from, to], probabilityText);
      const shade = 0.03 + 0.27 * Math.sqrt(probability); // the root lets the rare moves show
      cell.title = String(probability);
      cell.style.background = `rgb(60 75 90 / ${shade})`;
      return cell;
    });
  const when = model.dwell ? "when a stay ends" : "from one row to the next";
  const where = model.transition_covariates ? ", at typical covariates" : "";
  return card("Transitions", `The probability of each move, ${when}${where}.${intervalNote(intervals)}`, [
    stateTable(model, ["From \\ to", ...stateHeadings(model)], cells, "matrix"),
  ]);
}

/** What a regression is linear in, by the support of its family. @type {Record<string, string>} */
const PREDICTORS = {
  real: "Mean of",
  positive: "Log of the mean or scale of",
  count: "Log of the mean of",
  share: "Log-odds of the mean of",
  binary: "Log-odds of a 1 in",
};

/** @param {Model} model @param {Intervals} [intervals] */
function coefficientCard(model, intervals) {
  const { transition_covariates: moves, emission_covariates: emissions } = model;
  if (!moves && !emissions) return undefined;
  const cell = estimateCells(intervals);
  const names = columnLabels(model);
  /** The intercept and slopes of a regression for each state, which has a place in the coefficients or else none.
   * @param {"transition_covariates" | "emission_covariates"} part @param {(state: number) => number[] | false} placeOf */
  function quantities(part, placeOf) {
    const cells = (/** @type {string} */ field, /** @type {number[]} */ ...feature) =>
      model.transition.map((_, state) => {
        const place = placeOf(state);
        const path = place && [part, field, ...place, ...feature];
        return path ? cell(number(numberAt(model, path)), path, number) : el("td");
      });
    const slopes = (model[part]?.features ?? []).map((label, feature) => ({ label, cells: cells("slopes", feature) }));
    return [{ label: "Intercept", cells: cells("intercepts") }, ...slopes];
  }

  const logits = (moves?.intercepts ?? []).map((odds, from) => ({
    name: `Log-odds of a move from ${statesOf(model)[from].label}, against staying`,
    quantities: quantities("transition_covariates", (to) => to !== from && odds[to] !== null && [from, to]),
  }));
  const regressed = emissions ? (emissions.columns ?? [...names.keys()]) : [];
  const regressions = regressed.map((column, place) => ({
    name: `${PREDICTORS[familyOf(model, column).support]} ${names[column]}`,
    quantities: quantities("emission_covariates", (state) => [state, place]),
  }));
  const note = "A slope is the change for each unit of its feature, and an intercept holds where every feature is 0.";
  return card("Coefficients", note + intervalNote(intervals), [quantityTable(model, [...logits, ...regressions])]);
}

/**
 * A button that works out the intervals from the file on show.
 * @param {string} id @param {Upload} upload @param {(intervals: Intervals) => void} show
 */
function intervalOffer(id, upload, show) {
  const { box, fill } = slot("The error bars");
  const ask = () =>
    fill(async (signal) => {
      /** @type {Uncertainty} */
      const reply = await post(`models/${id}/uncertainty`, upload, {}, signal);
      const objection = reply.warnings.find(({ code }) => code === "other_data" || code === "not_at_maximum");
      if (!objection) show(reply);
      return [
        objection && remark(`Error bars need the data that the model was fitted to. ${sentence(objection.message)}`),
      ];
    });
  box.replaceChildren(button("Add error bars", ask));
  return box;
}

/** The cards of the states, the transitions and any coefficients, which share their intervals. @param {Report} report */
export function parameterCards(report) {
  const { id, model, result, uncertainty, upload } = report;
  const cards = el("div", { className: "parameters" });
  /** @param {Intervals} [intervals] */
  function show(intervals) {
    const offer = !intervals && upload && intervalOffer(id, upload, show);
    const all = [
      statesCard(report, intervals, [offer]),
      transitionCard(model, intervals),
      coefficientCard(model, intervals),
    ];
    cards.replaceChildren(...all.flatMap((card) => card ?? []));
  }
  show(uncertainty ?? result?.bootstrap);
  return cards;
}
