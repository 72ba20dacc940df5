// What the states' table says of each column. The registry of families decides, so a new family needs no code here.
/** @import { Marginal, Model } from "./types.js" */
/** @import { EstimateCell, Path } from "./estimates.js" */
import { el } from "./dom.js";
import { numberAt } from "./estimates.js";
import { categoryNames, categoryProbabilities, FAMILIES, familyOf, mainCategories, partOf } from "./families.js";
import { number, numberBeside, percent } from "./format.js";
import { columnLabels } from "./labels.js";

/** A quantity, with a cell for each state. @typedef {{label: string, cells: HTMLElement[]}} Quantity */

const MAX_CATEGORIES = 20;

/** Where a field's own name would mislead, or its value is a probability.
 * @type {Record<string, {label: string, format: (x: number | null) => string} | undefined>} */
const WORDING = {
  log_means: { label: "Mean of the log", format: number },
  log_standard_deviations: { label: "SD of the log", format: number },
  degrees_of_freedom: { label: "Degrees of freedom", format: number },
  zero_probabilities: { label: "Exactly 0", format: percent },
  zero_inflations: { label: "Extra zeros", format: percent },
};

/** What `means` holds when it is not the mean of a state's rows, by support. @type {Record<string, string | undefined>} */
const PARTIAL_MEANS = { positive: "Mean above 0", count: "Mean without extra zeros" };

/** @param {string} field such as `shapes` */
const labelOf = (field) => field[0].toUpperCase() + field.slice(1).replace(/s$/, "").replaceAll("_", " ");

/** @param {Model} model @param {number} column @returns {Path} */
const emissionPath = (model, column) => (model.emission.columns ? ["emission", "columns", column] : ["emission"]);

/** Where a state's value of a field lies. Some fields have one value for all the columns.
 * @param {Model} model @param {number} column @param {string} field @param {number} state @returns {Path} */
function pathOf(model, column, field, state) {
  const path = [...emissionPath(model, column), field, state];
  return numberAt(model, path) === null ? [...path, model.emission.columns ? 0 : column] : path;
}

/** Each state's probability of an exact zero, in a column of positive values that has any.
 * @param {Model} model @param {number} column */
export function zeroProbabilities(model, column) {
  const probabilities = model.transition.map(
    (_, state) => numberAt(model, pathOf(model, column, "zero_probabilities", state)) ?? 0,
  );
  return probabilities.some(Boolean) ? probabilities : undefined;
}

/** @param {Model} model @param {number} column @param {EstimateCell} cell @returns {Quantity[]} */
function categoryQuantities(model, column, cell) {
  const part = partOf(model, column);
  const names = categoryNames(part);
  const probabilities = categoryProbabilities(part);
  return mainCategories(part, MAX_CATEGORIES).map((category) => ({
    label: names[category],
    cells: probabilities.map((row, state) =>
      part.emission.ar_order // the shares then follow from the parameters, and have no intervals
        ? el("td", {}, percent(row[category]))
        : cell(percent(row[category]), [...emissionPath(model, column), "probabilities", state, category], percent),
    ),
  }));
}

/** @param {Model} model @param {number} column @param {Marginal} marginal @param {EstimateCell} cell
 * @returns {Quantity[]} */
function numberQuantities(model, column, { means, standard_deviations }, cell) {
  const { support, parameters } = familyOf(model, column);
  const states = [...means.keys()];
  /** @param {string} label @param {(state: number) => Path} path @param {(x: number | null) => string} format */
  const quantity = (label, path, format = number) => ({
    label,
    cells: states.map((state) => cell(format(numberAt(model, path(state))), path(state), format)),
  });
  const at = (/** @type {string} */ field) => (/** @type {number} */ state) => pathOf(model, column, field, state);
  /** @param {number | null} centre @param {number} state */
  const withSpread = (centre, state) =>
    `${centre === null ? "undefined" : numberBeside(centre, standard_deviations[state] ?? Infinity)} ± ${standard_deviations[state] === null ? "∞" : number(standard_deviations[state])}`;
  /** @param {string} label @param {string} field @param {string} of */
  const centreAndSpread = (label, field, of) => ({
    label,
    cells: states
      .map(at(field))
      .map((path, state) => cell(withSpread(numberAt(model, path), state), path, number, { of })),
  });

  if (model.emission.ar_order)
    return [
      centreAndSpread("Intercept ± SD", "intercepts", "intercept"),
      ...Array.from({ length: model.emission.ar_order }, (_, lag) =>
        quantity(`Own lag ${lag + 1}`, (state) => ["emission", "coefficients", state, column, lag, column]),
      ),
    ];

  // The standard deviation stands for a matrix of spreads, and a mixture's fields have no one value for a state.
  const fields = parameters
    .filter(({ name, domain }) => domain !== "positive_definite" && numberAt(model, at(name)(0)) !== null)
    .map(({ name }) => name);
  if (zeroProbabilities(model, column)) fields.push("zero_probabilities");
  const named = (/** @type {string} */ field) =>
    quantity(WORDING[field]?.label ?? labelOf(field), at(field), WORDING[field]?.format);
  const [first, ...rest] = fields;
  if (support === "binary") return [quantity("Probability of 1", at(first), percent), ...rest.map(named)];
  if (support === "angle") return [quantity("Mean direction", at(first)), ...rest.map(named)];

  const isMean = (/** @type {number} */ state) =>
    Math.abs(Number(numberAt(model, at(first)(state))) - Number(means[state])) <= 1e-9 * Math.abs(Number(means[state]));
  if (first && states.every(isMean)) return [centreAndSpread("Mean ± SD", first, "mean"), ...rest.map(named)];
  return [
    { label: "Mean ± SD", cells: means.map((mean, state) => el("td", {}, withSpread(mean, state))) },
    ...fields.map((field) =>
      field === "means" ? quantity(PARTIAL_MEANS[support] ?? "Centre", at(field)) : named(field),
    ),
  ];
}

/** The quantities of each column, under its name.
 * @param {Model} model @param {Marginal[]} marginals @param {EstimateCell} cell */
export function emissionGroups(model, marginals, cell) {
  const names = columnLabels(model);
  if (FAMILIES[model.emission_type].categorical)
    return [{ name: model.emission.symbols ? names[0] : "Categories", quantities: categoryQuantities(model, 0, cell) }];
  return names.map((name, column) => ({
    name,
    quantities: familyOf(model, column).categorical
      ? categoryQuantities(model, column, cell)
      : numberQuantities(model, column, marginals[column], cell),
  }));
}
