// The plots that say how far to trust a fit.
/** @import { Analysis, Diagnostics, FitResult, Model, Trace } from "./types.js" */
import { chart, named, WHOLE_STEPS } from "./chart.js";
import { DATA, INK, MUTED, statesOf } from "./colours.js";
import { sorted } from "./decimate.js";
import { card, el, menu } from "./dom.js";
import { counted } from "./format.js";
import { columnLabels } from "./labels.js";
import { visitTable } from "./tables.js";

/** @param {string} text */
const nothing = (text) => el("p", { className: "muted" }, text);

/** @param {FitResult} result */
export function criteriaCard({ selection: { candidates, best_by_bic, best_by_aic } }) {
  if (candidates.length < 2) return undefined;
  const x = candidates.map((candidate) => candidate.n_hidden_states);
  const collapsed = candidates.filter((candidate) => candidate.collapsed).map((candidate) => candidate.n_hidden_states);
  const ruledOut = collapsed.length ? ` A state collapsed with ${collapsed.join(", ")}.` : "";
  const cut = candidates.filter((candidate) => candidate.cut_short).map((candidate) => candidate.n_hidden_states);
  const cutShort = cut.length ? ` The search was cut short with ${cut.join(", ")}, which could not win by BIC.` : "";
  return card(
    "Number of states",
    `Lower is better: BIC prefers ${counted(best_by_bic, "state")}, and AIC ${best_by_aic}.${ruledOut}${cutShort}`,
    [
      chart(
        [
          { label: "AIC", colour: "#98a2ac", x, y: candidates.map(({ aic }) => aic), line: 1.5, dots: 6, dashed: true },
          { label: "BIC", colour: INK, x, y: candidates.map(({ bic }) => bic), line: 1.5, dots: 6 },
        ],
        { x: { label: "States", incrs: WHOLE_STEPS, space: 30 }, y: { label: "Criterion" }, margin: 0.3 },
      ),
    ],
  );
}

/** @param {FitResult} result */
export function restartsCard({ log_likelihood_history: history, restarts, n_agreeing_restarts, converged }) {
  /** @type {Trace[]} */
  const ends = restarts.flatMap(({ iterations, objective }) =>
    objective == null ? [] : { colour: `${MUTED}99`, x: [iterations], y: [objective], dots: 8 },
  );
  if (ends.length) ends[0].label = "Where each restart ended";
  const note = `${n_agreeing_restarts} of ${counted(restarts.length, "restart")} reached the best optimum. The winner ${converged ? "converged" : "did not converge"}.`;
  return card("Convergence", note, [
    chart([{ label: "The winner’s climb", colour: INK, x: [...history.keys()], y: history, line: 1.5 }, ...ends], {
      x: { label: "Iterations", incrs: WHOLE_STEPS },
      y: { label: "Log-likelihood" },
      margin: 0.5,
    }),
  ]);
}

/** @param {{shortest: number, longest: number | null}} bin @param {boolean} crowded */
function stayLabel({ shortest, longest }, crowded) {
  if (longest === null) return `${shortest}+`;
  if (longest === shortest) return `${shortest}`;
  return crowded ? `≤${longest}` : `${shortest}–${longest}`;
}

/** @param {Model} model @param {Diagnostics} diagnostics */
export function dwellCard(model, diagnostics) {
  const states = statesOf(model);
  const box = el("div");
  const stateMenu = menu(
    "State",
    states.map(({ label }) => label),
    (state) => {
      const { bins } = diagnostics.states[state].dwell;
      const x = [...bins.keys()];
      const labels = bins.map((bin) => stayLabel(bin, bins.length > 6));
      box.replaceChildren(
        bins.length < 2
          ? nothing(
              model.transition_covariates
                ? "Stays depend on the covariates, so they have no one distribution to plot."
                : `${states[state].label} has too few stays to plot.`,
            )
          : chart(
              [
                {
                  label: "Decoded",
                  colour: states[state].colour,
                  x,
                  y: bins.map(({ observed }) => observed),
                  bars: 0.7,
                },
                { label: "Expected", colour: INK, x, y: bins.map(({ expected }) => expected), line: 1, dots: 6 },
              ],
              {
                x: { label: "Rows in a stay", ...named(labels) },
                y: { label: "Complete stays" },
                margin: 0.6,
                fromZero: true,
              },
            ),
      );
    },
  );
  return card(
    "Dwell times",
    "How long stays last, against what the model expects.",
    [box, visitTable(model, diagnostics)],
    [stateMenu],
  );
}

/** The standard normal quantile, to 5e-4 (Abramowitz and Stegun, 26.2.23). @param {number} p @returns {number} */
function normalQuantile(p) {
  if (p > 0.5) return -normalQuantile(1 - p);
  const t = Math.sqrt(-2 * Math.log(p));
  return (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
}

/** @param {Analysis} analysis */
export function residualCard({ model, residuals }) {
  const box = el("div");
  const columnMenu = menu("Column", columnLabels(model), (column) => {
    const values = sorted(residuals[column]);
    if (values.length < 2) return box.replaceChildren(nothing("This column has too few values."));
    // Points a small step apart: all of the tails, and a sample of the middle.
    const [x, y] = /** @type {number[][]} */ ([[], []]);
    values.forEach((value, rank) => {
      const quantile = normalQuantile((rank + 0.5) / values.length);
      if (quantile < x[x.length - 1] + 0.02) return;
      x.push(quantile);
      y.push(value);
    });
    const ends = [x[0], x[x.length - 1]];
    box.replaceChildren(
      chart(
        [
          { label: "A true model", colour: DATA, x: ends, y: ends, line: 2 },
          { label: "Residuals", colour: INK, x, y, dots: 4 },
        ],
        { x: { label: "Normal quantile" }, y: { label: "Pseudo-residual" }, margin: 0.2 },
      ),
    );
  });
  return card("Residuals", "If the model is right, they lie along the line.", [box], [columnMenu]);
}
