/** @import { Analysis, FitResult, Report, Table } from "./types.js" */
import { criteriaCard, dwellCard, residualCard, restartsCard } from "./checks.js";
import { modelTitle } from "./description.js";
import { distributionCard } from "./distribution.js";
import { button, card, download, el, figures, heading } from "./dom.js";
import { effectsCard } from "./effects.js";
import { forecastCard } from "./forecast.js";
import { counted, number, score } from "./format.js";
import { mapCard } from "./map.js";
import { seriesViews } from "./series.js";
import { attempt } from "./slot.js";
import { state } from "./state.js";
import { parameterCards } from "./tables.js";
import { warningList } from "./warnings.js";

/** @param {string} name @param {Table} table @param {import("./advice.js").Follow} follow
 * @param {() => unknown} fit */
export const readyView = (name, { warnings = [] }, follow, fit) =>
  el(
    "div",
    { className: "report welcome" },
    el("h1", {}, `${name} is ready`),
    el(
      "p",
      {},
      "Check the choices under Data and Model, then fit. Given a range of states, the service compares them by BIC.",
    ),
    warningList(
      warnings.filter(({ code }) => code !== "columns_left_out"), // which the form shows
      follow,
    ),
    // The form's own button may lie below the window, after a long list of columns.
    el("div", { className: "bar" }, button("Fit this file", fit, { className: "primary" })),
  );

/**
 * All that is known of a model: from its fit, from a file that it was applied to, or from both.
 * @param {Report} report @param {import("./dom.js").Child[]} actions
 */
export function reportView(report, actions) {
  const { model, result, analysis, warnings, follow, subject, command, compare } = report;
  const diagnostics = analysis?.diagnostics ?? result?.diagnostics;
  const series = analysis && seriesViews(analysis);
  const facts = result ? fitFacts(result) : analysis && fileFacts(analysis);
  const warned = warningList(warnings, follow);
  const save = () => download(new Blob([JSON.stringify(model, null, 2)], { type: "application/json" }), "model.json");
  return el(
    "div",
    { className: "report" },
    heading(
      "h1",
      modelTitle(model.emission_type, model.transition.length),
      subject,
      ...actions,
      button("Download model", save),
    ),
    series?.latest,
    // Fits may score different rows, so the way to rank them stands beside the BIC.
    facts && figures({ ...facts, ...(compare && { "To rank the fits": compare }) }),
    series && warned && warningLine(warned),
    series?.plot,
    warned,
    series?.lists,
    el(
      "div",
      { className: "tables" },
      attempt("States", () => parameterCards(report)),
      attempt("Effects", () => effectsCard(report)),
    ),
    attempt("Map", () => mapCard(report)),
    attempt("Forecast", () => forecastCard(report)),
    el(
      "div",
      { className: "cards" },
      attempt("Distributions", () => distributionCard(report)),
      diagnostics && attempt("Dwell times", () => dwellCard(model, diagnostics)),
      result && attempt("Number of states", () => criteriaCard(result)),
      result && attempt("Convergence", () => restartsCard(result)),
      analysis && attempt("Residuals", () => residualCard(analysis)),
      command && commandCard(command),
    ),
  );
}

/** Names the warnings in one line above the plot, which their full text would push out of view. @param {HTMLElement} list */
function warningLine(list) {
  const headlines = [...list.querySelectorAll("li > strong")].map(({ textContent }) => textContent);
  return el(
    "button",
    { type: "button", className: "notice alert", onclick: () => list.scrollIntoView() },
    el("strong", {}, `${counted(list.childElementCount, "warning")}:`),
    el("span", {}, headlines.join(" ")),
    el("u", {}, "Read"),
  );
}

/** @param {FitResult} result */
const fitFacts = ({ log_likelihood, n_parameters, n_observations, bic }) => ({
  "Log-likelihood": score(log_likelihood),
  Parameters: number(n_parameters),
  Observations: number(n_observations),
  BIC: score(bic),
});

/** @param {Analysis} analysis */
const fileFacts = ({ logLikelihood, states, starts }) => ({
  "Log-likelihood of this file": score(logLikelihood),
  Length: counted(states.length, "row"),
  Sequences: number(starts.length),
});

/** @param {string} command */
function commandCard(command) {
  const text = el("pre", {}, command);
  const copy = button(
    "Copy",
    async () => {
      try {
        await navigator.clipboard.writeText(command);
        copy.textContent = "Copied";
      } catch {
        getSelection()?.selectAllChildren(text); // plain HTTP has no clipboard, beyond loopback
        copy.textContent = "Selected: press Ctrl+C";
      }
    },
    { ariaLive: "polite", onblur: () => (copy.textContent = "Copy") },
  );
  const note = `${state.key ? "Set KEY to your key’s secret, and run" : "Run"} it in the file’s folder.`;
  return card("The same from a shell", note, [text], [copy]);
}
