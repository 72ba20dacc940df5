// The fits of one file side by side. A fit's own BIC will not do, since fits may score different rows.
/** @import { Model, ModelComparison, Upload } from "./types.js" */
import { reworded } from "./advice.js";
import { post, Refusal } from "./api.js";
import { descriptionParts } from "./description.js";
import { card, el, table } from "./dom.js";
import { counted, number, score } from "./format.js";
import { remark } from "./slot.js";
import { problemText } from "./warnings.js";

/** @typedef {{id: string, model: Model, name?: string}} Fit */
/** Fits that share a ranking, and the refusal that parts them from the group before.
 * @typedef {{fits: Fit[], scores?: ModelComparison, reason?: Refusal}} Group */

/** Each model remembers the rest: its columns, its transform, its marks of missing cells and its order of rows. */
const DIALECT = ["delimiter", "decimal", "header", "skip", "skip_footer", "encoding", "date_order", "residues"];

/**
 * Parts the fits into groups that the service will compare. A refusal names the fit that stands in the way.
 * @param {Fit[]} fits @param {Upload} upload @param {AbortSignal} signal @param {Refusal} [reason]
 * @returns {Promise<Group[]>}
 */
async function groupsOf(fits, upload, signal, reason) {
  /** @type {Group} */
  const group = { fits, reason };
  /** @type {Refusal | undefined} */
  let parting;
  while (!group.scores) {
    try {
      group.scores = await post("compare", upload, { models: group.fits.map(({ id }) => id).join() }, signal);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const apart = group.fits.findLast(({ id }) => error.message.includes(id));
      if (!apart || group.fits.length === 1) {
        group.reason = error;
        break;
      }
      group.fits = group.fits.filter((fit) => fit !== apart);
      parting ??= error;
    }
  }
  const rest = fits.filter((fit) => !group.fits.includes(fit));
  return [group, ...(rest.length ? await groupsOf(rest, upload, signal, parting) : [])];
}

/** Two fits may differ only in how they read the file. @param {Model} model */
const readingOf = ({ input }) => [
  input?.group && `split by ${input.group}`,
  input?.missing && `missing marks ${input.missing.join(", ")}`,
  input?.order && "rows as in the file",
];

/** @param {ModelComparison} scores */
function rowsScored({ n_observations, left_out, models }) {
  const skipped = left_out.lags > 0 ? `, without ${number(left_out.lags)} that a model with lags cannot score` : "";
  const rows = `${counted(n_observations, "row")}${skipped}`;
  return models.length > 1 ? `Scored on the same ${rows}.` : `Scored on ${rows}.`;
}

/** @param {Group} group @param {Fit[]} all the file's fits, in the order of their numbers */
function groupView({ fits, scores, reason }, all) {
  /** The service's messages quote the models' ids. @param {string} message */
  const numbered = (message) => all.reduce((text, { id }, at) => text.replaceAll(`"${id}"`, `#${at + 1}`), message);
  const ranked = fits
    .map((fit, at) => ({ ...fit, place: all.indexOf(fit) + 1, ...scores?.models[at] }))
    .sort((a, b) => (a.ranks?.bic ?? fits.length + 1) - (b.ranks?.bic ?? fits.length + 1));
  const best = ranked[0].bic ?? 0;
  const headings = ["Fit", "Model", "Above best", "BIC", "AIC", "Log-likelihood", "Parameters"];
  const rows = ranked.map(
    ({ id, model, name, place, ranks, bic = null, aic = null, log_likelihood = null, n_parameters }) => {
      const { title, options, data } = descriptionParts(model);
      const lead =
        fits.length === 1 ? score(null) : ranks?.bic === 1 ? "Best" : score(bic === null ? null : bic - best);
      return el(
        "tr",
        { className: lead === "Best" ? "best" : "" },
        el("td", { className: "muted" }, `#${place}`),
        el(
          "th",
          { scope: "row" },
          el("a", { href: `#${id}` }, options ? `${title}, ${options}` : title),
          el("div", { className: "muted" }, [name, data, ...readingOf(model)].filter(Boolean).join(" · ")),
        ),
        ...[lead, score(bic), score(aic), score(log_likelihood), number(n_parameters)].map((text) =>
          el("td", {}, text),
        ),
      );
    },
  );
  const notes = [
    reason && { message: reason.message, mentions: reason.problem.mentions },
    ...(scores?.warnings ?? []).filter(isOfComparison),
  ];
  return el(
    "div",
    { className: "ranking" },
    ...notes.map((note) => note && el("p", {}, reworded(note.message, note.mentions, undefined, numbered))),
    table(headings, [el("tbody", {}, ...rows)]),
    scores && remark(rowsScored(scores)),
  );
}

/** The other warnings are of reading the file, and each report has them. @param {{code: string}} warning */
const isOfComparison = ({ code }) => ["impossible_sequences", "inputs_differ", "nothing_compared"].includes(code);

/**
 * A card that fills itself once the service has scored the fits.
 * @param {Fit[]} fits oldest first @param {Upload} upload @param {AbortSignal} signal
 */
export function comparisonCard(fits, upload, signal) {
  const query = Object.fromEntries(DIALECT.map((name) => [name, upload.query[name] ?? ""]));
  const content = el("div", { className: "comparison", ariaBusy: "true" }, "Comparing…");
  void groupsOf(fits, { ...upload, query }, signal)
    .then(
      (groups) => content.replaceChildren(...groups.map((group) => groupView(group, fits))),
      (error) => content.replaceChildren(problemText(error)),
    )
    .finally(() => (content.ariaBusy = "false"));
  return card("Fits of this file", "Ranked by BIC. Lower is better, within one table.", [content]);
}
