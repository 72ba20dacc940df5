/** @import { Analysis, Forecast, ForecastStep, Model, Report, Trace, Variable } from "./types.js" */
import { post, Refusal } from "./api.js";
import { bandChart } from "./bands.js";
import { chart, WHOLE_STEPS } from "./chart.js";
import { DATA, INK, statesOf } from "./colours.js";
import { card, choice, el } from "./dom.js";
import { categoryNames, FAMILIES, familyOf, mainCategories, partOf, variablesOf } from "./families.js";
import { sequenceChoice } from "./finder.js";
import { listed, number, percent, shortened } from "./format.js";
import { columnLabels } from "./labels.js";
import { remark, slot } from "./slot.js";
import { quantityTable } from "./tables.js";

const TITLE = "Forecast";
const DEFAULT_HORIZON = 12;
const MAX_HORIZON = 1000; // more steps than the plot has pixels
const MIN_HISTORY = 36; // rows before the forecast, or three horizons if that is more
const MAX_CATEGORIES = 8;
const LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95];

/** One sequence's last rows and the steps after them. Position 0 is its last row, and 1 the first step.
 * @typedef {{analysis: Analysis, rows: number[], steps: ForecastStep[]}} Outlook */

/** @param {Outlook} outlook @param {number} position */
function timeAt({ analysis, rows, steps }, position) {
  const time = position > 0 ? steps[position - 1]?.time : analysis.labels?.[rows[rows.length - 1 + position]];
  const offset = position > 0 ? `+${number(position)}` : number(position);
  return time?.replace(/^([\d-]+)[T ](\d\d:\d\d)(:00$)?/, "$1 $2") ?? offset;
}

/** @param {Outlook} outlook @returns {import("uplot").Axis} */
const timeAxis = (outlook) => ({
  label: outlook.steps[0].time ? "Time" : "Rows after the last",
  incrs: [1, 2, 3, 4, 6, 8, 12, 15, ...WHOLE_STEPS.filter((step) => step >= 20)],
  space: Math.max(50, 8 * timeAt(outlook, 1).length),
  values: (_, splits) => splits.map((position) => shortened(timeAt(outlook, position), 19)),
});

/** @param {Outlook} outlook */
const ahead = ({ steps }) => steps.map((_, step) => step + 1);

/** @param {Outlook} outlook @param {number} column */
function numberView(outlook, column) {
  const { analysis, rows, steps } = outlook;
  const { model, columns, states } = analysis;
  const past = rows.map((_, at) => at + 1 - rows.length);
  const values = rows.map((row) => (Number.isNaN(columns[column][row]) ? null : columns[column][row]));
  const x = ahead(outlook);
  const [p5, p25, median, p75, p95] = LEVELS.map((_, at) => steps.map((step) => step.quantiles?.[column][at] ?? null));
  const means = steps.map((step) => step.means?.[column] ?? null);
  const flag = familyOf(model, column).support === "binary"; // whose quantiles are only ever 0 or 1
  /** @type {Trace[]} */
  const traces = [
    { colour: DATA, x: past, y: values, line: 1 },
    ...statesOf(model).map((own, state) => ({
      ...own,
      x: past,
      y: values.map((value, at) => (states[rows[at]] === state ? value : null)),
      dots: 5,
    })),
    {
      label: flag ? "Probability of 1" : "Median",
      colour: INK,
      x,
      y: flag ? means : median,
      line: 2,
      dots: x.length < 2 ? 6 : 0,
    },
  ];
  const bands = [
    { colour: INK, x, lower: p5, upper: p95, bars: x.length < 2 },
    { colour: INK, x, lower: p25, upper: p75, bars: x.length < 2 },
  ];
  const when = steps[0].time ? `At ${timeAt(outlook, x.length)}` : `At step ${number(x.length)}`;
  const summary = flag
    ? `${when}, the probability of a 1 is ${percent(means.at(-1))}.`
    : `The bands hold 50% and 90% of the probability. ${when}, the median is ${number(median.at(-1))}, and the wider band runs from ${number(p5.at(-1))} to ${number(p95.at(-1))}.`;
  const frame = { x: timeAxis(outlook), y: { label: shortened(columnLabels(model)[column], 32) }, margin: 0.5 };
  return [bandChart(traces, flag ? [] : bands, frame), remark(summary)];
}

/** @param {Outlook} outlook @param {number} column */
function categoryView(outlook, column) {
  const { analysis, steps } = outlook;
  const part = partOf(analysis.model, column);
  const names = categoryNames(part);
  const shown = [...new Set([1, Math.ceil(steps.length / 2), steps.length])];
  const quantities = mainCategories(part, MAX_CATEGORIES).map((category) => ({
    label: names[category],
    cells: shown.map((position) => {
      const { symbol_probabilities, column_probabilities } = steps[position - 1];
      return el("td", {}, percent((symbol_probabilities ?? column_probabilities?.[column])?.[category]));
    }),
  }));
  const times = shown.map((position) => timeAt(outlook, position));
  return [
    quantityTable(part, [{ quantities }], times),
    remark("The probability of each main category in the rows ahead."),
  ];
}

/** @param {Outlook} outlook */
function stateChart(outlook) {
  const x = ahead(outlook);
  const traces = statesOf(outlook.analysis.model).map((own, state) => ({
    ...own,
    x,
    y: outlook.steps.map((step) => step.state_probabilities[state]),
    line: 2,
    dots: x.length < 30 ? 5 : 0,
  }));
  return chart(traces, { x: timeAxis(outlook), y: { label: "State probability" }, margin: 0.5, fromZero: true });
}

/** @param {Analysis} analysis @param {Forecast} forecast @param {number} sequence @param {number} column */
function forecastView(analysis, { sequences }, sequence, column) {
  const { steps } = sequences[sequence];
  const end = analysis.starts[sequence + 1] ?? analysis.states.length;
  const length = Math.min(end - analysis.starts[sequence], Math.max(MIN_HISTORY, 3 * steps.length));
  const outlook = { analysis, steps, rows: Array.from({ length }, (_, at) => end - length + at) };
  const view = familyOf(analysis.model, column).categorical ? categoryView : numberView;
  return el(
    "div",
    { className: "outlook" },
    el("div", { className: "slot" }, ...view(outlook, column)),
    stateChart(outlook),
  );
}

/** A field for the value at which a covariate stays. @param {Variable} variable */
const futureField = ({ name, values, typical }) =>
  values
    ? el("select", { name }, ...values.map((value) => new Option(value, value, false, value === typical)))
    : el("input", {
        name,
        type: "number",
        step: "any",
        required: true,
        placeholder: `typically ${number(Number(typical))}`,
      });

/** @param {ReturnType<typeof futureField>[]} fields @param {number} horizon @param {number} sequences */
function futureCovariates(fields, horizon, sequences) {
  const entries = fields.map((field) => {
    const steps = Array(horizon).fill(field.type === "number" ? Number(field.value) : field.value);
    return [field.name, sequences > 1 ? Array(sequences).fill(steps) : steps];
  });
  return fields.length ? JSON.stringify(Object.fromEntries(entries)) : "";
}

/** @param {Model} model */
const columnChoices = (model) =>
  columnLabels(model).slice(0, FAMILIES[model.emission_type].categorical ? 1 : undefined);

/** What the model expects after the end of the file on show. @param {Report} report */
export function forecastCard({ id, model, uncertainty, analysis, upload }) {
  if (!analysis || !upload) return undefined;
  const uncounted = variablesOf(model).filter(({ step }) => !step);
  const uneven = model.input?.time_step === "none" && uncounted.find(({ time }) => time);
  if (uneven)
    return card(
      TITLE,
      `There is none, since the model depends on ${uneven.name}, whose times are not evenly spaced.`,
      [],
    );

  const fields = uncounted.filter(({ time }) => !time).map(futureField);
  const horizon = el("input", {
    type: "number",
    min: "1",
    max: `${MAX_HORIZON}`,
    value: `${DEFAULT_HORIZON}`,
    required: true,
  });
  const widen = el("input", { type: "checkbox" });
  const { box, fill } = slot("The forecast");
  /** The latest reply, which a change of column or subject reuses. @type {{key: string, forecast: Forecast} | undefined} */
  let known;

  /** @param {AbortSignal} signal */
  const content = async (signal) => {
    if (!horizon.validity.valid) return [remark(`Choose from 1 to ${number(MAX_HORIZON)} rows ahead.`)];
    const blank = fields.filter((field) => !field.validity.valid).map(({ name }) => name);
    if (blank.length)
      return [remark(`The model depends on ${listed(blank)}, whose future it cannot know. Say what to assume.`)];
    const query = {
      horizon: `${horizon.valueAsNumber}`,
      quantiles: FAMILIES[model.emission_type].categorical ? "" : LEVELS.join(),
      future_covariates: futureCovariates(fields, horizon.valueAsNumber, analysis.starts.length),
      include: widen.checked ? "uncertainty" : "",
    };
    const key = JSON.stringify(query);
    try {
      if (known?.key !== key) known = { key, forecast: await post(`models/${id}/forecast`, upload, query, signal) };
    } catch (error) {
      if (!(error instanceof Refusal && error.message.startsWith("n_draws"))) throw error;
      return [remark("That is too much work while allowing for error in the parameters. Choose fewer rows ahead.")];
    }
    return [forecastView(analysis, known.forecast, subjectMenu.chosen(), columnMenu.selectedIndex)];
  };
  const draw = () => fill(content);
  const subjectMenu = sequenceChoice("Subject to forecast", analysis.sequenceNames, draw);
  const columnMenu = choice("Column to forecast", columnChoices(model), draw);
  const settings = el(
    "div",
    { className: "settings", onchange: draw },
    el("label", {}, "Rows ahead", horizon),
    ...fields.map((field) => el("label", {}, `${field.name} stays at`, field)),
    uncertainty && el("label", {}, widen, "Allow for error in the parameters"),
  );
  void draw();
  return card(TITLE, "What the model expects after the last row.", [settings, box], [subjectMenu.control, columnMenu]);
}
