/** @import { Analysis, Report, Table } from "./types.js" */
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

/** @param {string} name @param {Table} table @param {import("./advice.js").Follow} follow */
export const readyView = (name, { warnings = [] }, follow) =>
  el(
    "div",
    { className: "report welcome" },
    el("h1", {}, `${name} is ready`),
    el(
      "p",
      {},
      "Check the choices under Data and Model, then press Fit. Given a range of states, the service compares them by BIC.",
    ),
    warningList(
      warnings.filter(({ code }) => code !== "columns_left_out"),
      follow,
    ),
  ); // which the form shows

/**
 * All that is known of a model: from its fit, from a file that it was applied to, or from both.
 * @param {Report} report @param {import("./dom.js").Child[]} actions
 */
export function reportView(report, actions) {
  const { model, result, analysis, warnings, follow, subject, command } = report;
  const diagnostics = analysis?.diagnostics ?? result?.diagnostics;
  const series = analysis && seriesViews(analysis);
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
    result
      ? figures({
          "Log-likelihood": score(result.log_likelihood),
          Parameters: number(result.n_parameters),
          Observations: number(result.n_observations),
          // Fits may score different rows, so only a comparison ranks them.
          "BIC, not for ranking fits": score(result.bic),
        })
      : analysis && figuresOf(analysis),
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

/** @param {Analysis} analysis */
const figuresOf = ({ logLikelihood, states, starts }) =>
  figures({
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
