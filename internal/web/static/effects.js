/** @import { Effects, Model, Report, Trace, Variable } from "./types.js" */
/** @import { Band } from "./bands.js" */
import { sendJson } from "./api.js";
import { bandChart } from "./bands.js";
import { calendarAxis, dateAndTime } from "./calendar.js";
import { named } from "./chart.js";
import { statesOf } from "./colours.js";
import { card, choice } from "./dom.js";
import { level, numberAt } from "./estimates.js";
import { variablesOf } from "./families.js";
import { listed, number, shortened } from "./format.js";
import { columnLabels } from "./labels.js";
import { remark, slot } from "./slot.js";

const POINTS = 200; // enough for a smooth curve through several cycles

/** What can be plotted, each with the path to a state's value at a point of the grid.
 * @typedef {{name: string, axis: string, note: string, path(point: number, state: number): (string | number)[]}} View
 * @param {Model} model @returns {View[]} */
function viewsOf(model) {
  const { transition_covariates, emission_covariates } = model;
  const names = columnLabels(model);
  /** @type {View} */
  const shares = {
    name: "Long-run shares",
    axis: "Share of rows",
    note: "Each state’s share of the rows, if the covariate stayed at that value.",
    path: (point, state) => ["long_run", point, state],
  };
  /** @type {View[]} */
  const moves = statesOf(model).map(({ label }, from) => ({
    name: `Moves from ${label}`,
    axis: "Probability",
    note: `The probability of each state in the row after one in ${label}.`,
    path: (point, to) => ["transition", point, from, to],
  }));
  /** @type {View[]} */
  const means = (emission_covariates?.columns ?? [...names.keys()]).map((column) => ({
    name: `Mean of ${names[column]}`,
    axis: shortened(names[column], 32),
    note: `Each state’s mean of ${names[column]}.`,
    path: (point, state) => ["means", point, state, column],
  }));
  return [...(transition_covariates ? [shares, ...moves] : []), ...(emission_covariates ? means : [])];
}

/** @param {Variable} variable @param {Effects["values"]} values */
function covariateAxis({ name, values: levels, time, min = 0, max = 0 }, values) {
  const label = shortened(name, 48);
  const room = Math.max(3, Math.floor(44 / values.length));
  if (levels) return { label, ...named(values.map((value) => shortened(String(value), room))) };
  const span = Number(values.at(-1)) - Number(values[0]);
  return { label, ...(time && calendarAxis(span, span < 0.999 * (max - min))) };
}

/** @param {Model} model @param {Variable} variable @param {View} view @param {Effects} effects */
function effectChart(model, variable, view, effects) {
  const { values, uncertainty } = effects;
  const bars = Boolean(variable.values);
  const states = statesOf(model);
  /** @param {unknown} numbers @param {number} state */
  const curve = (numbers, state) => values.map((_, point) => numberAt(numbers, view.path(point, state)));
  const aside = (/** @type {number} */ state) => (0.4 * (state + 0.5)) / states.length - 0.2; // so that bars do not overlap
  /** @type {Trace[]} */
  const traces = states.map((own, state) => ({
    ...own,
    x: values.map((value, point) => (bars ? point + aside(state) : Number(value))),
    y: curve(effects, state),
    ...(bars ? { dots: 8 } : { line: 2 }),
  }));
  /** @type {Band[]} */
  const bands = (uncertainty ? traces : []).map(({ colour, x }, state) => ({
    colour,
    x,
    bars,
    lower: curve(uncertainty?.lower, state),
    upper: curve(uncertainty?.upper, state),
  }));
  return bandChart(traces, bands, {
    x: covariateAxis(variable, values),
    y: { label: view.axis },
    margin: bars ? 0.4 : 0.02 * (Number(values.at(-1)) - Number(values[0])),
    fromZero: view.path(0, 0)[0] !== "means",
  });
}

/** @param {Variable[]} variables @param {Variable} varied @param {Effects} effects */
function conditions(variables, varied, { held, uncertainty }) {
  const others = variables
    .filter((variable) => variable !== varied)
    .map(
      ({ name, time, values }) =>
        `${name} at ${values ? held[name] : (time ? dateAndTime : number)(Number(held[name]))}`,
    );
  const marks = varied.values ? "bars" : "bands";
  return [
    others.length > 0 && `This holds ${listed(others)}.`,
    uncertainty
      ? `The ${marks} are ${level(uncertainty)} confidence intervals at each value.`
      : `Fit the model with error bars to see confidence ${marks}.`,
  ];
}

/** The model along each of its covariates, if it has any. @param {Report} report */
export function effectsCard({ id, model, uncertainty }) {
  const variables = variablesOf(model);
  if (!variables.length) return undefined;
  const views = viewsOf(model);
  const { box, fill } = slot("The effects");
  const draw = () =>
    fill(async (signal) => {
      const variable = variables[covariateMenu.selectedIndex];
      const view = views[viewMenu.selectedIndex];
      const request = {
        covariate: variable.name,
        ...(!variable.values && { n_points: POINTS }),
        ...(uncertainty && { include: ["uncertainty"] }),
      };
      /** @type {Effects} */
      const effects = await sendJson("POST", `models/${id}/effects`, request, signal);
      const notes = [view.note, ...conditions(variables, variable, effects)];
      return [effectChart(model, variable, view, effects), remark(notes.filter(Boolean).join(" "))];
    });
  const nameOf = (/** @type {{name: string}} */ { name }) => name;
  const viewMenu = choice("Effect on", views.map(nameOf), draw);
  const covariateMenu = choice("Covariate", variables.map(nameOf), draw);
  void draw();
  return card("Effects", "What a covariate changes.", [box], [viewMenu, covariateMenu]);
}
