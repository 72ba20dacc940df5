/** @import { Warning } from "./types.js" */
/** @import { Follow } from "./advice.js" */
import { reworded } from "./advice.js";
import { el } from "./dom.js";

/** What each warning means to an analyst. The service's message gives the particulars. @type {Record<string, string>} */
const HEADLINES = {
  columns_assumed: "The columns were matched by position",
  columns_left_out: "Some columns are left out",
  lines_skipped: "Lines above the table were skipped",
  header_assumed: "The first line was taken for a header",
  rows_reordered: "The rows were put in time order",
  time_holes: "Holes in time were read as missing rows",
  times_repeat: "Some times repeat",
  times_unread: "Some times could not be read",
  times_uneven: "The times keep to no step",
  time_step_differs: "The file has another time step than the model",
  rows_early: "Some rows come sooner than the time step",
  sequences_split: "The rows were split into sequences",
  empty_rows: "The file has empty rows",
  ambiguity_codes: "Some bases are uncertain",
  similar_symbols: "Two symbols are nearly the same",
  optimum_found_once: "A better fit may exist",
  covariate_outlier: "A covariate has an extreme value",
  perfect_separation: "A covariate decides a move outright",
  not_converged: "The fit was still improving when it stopped",
  collapsed_state: "A state rests on only a few points",
  unsuitable_family: "The family does not suit the data",
  repeated_value: "A state sits on one value",
  transitions_unobserved: "The data says little about the transitions",
  count_ruled_out: "Some numbers of states could not be fitted soundly",
  range_has_gaps: "Some numbers of states were skipped",
  collinear_columns: "Some columns repeat what others say",
  range_extended: "The range of states was widened",
  no_clear_minimum: "The number of states is not settled",
  overfitting: "The model does worse on data that it has not seen",
  unseen_in_training: "The held-out data has values that the rest lacks",
  renormalised: "Some probabilities were adjusted to sum to 1",
  too_little_data: "There is little data for a model of this size",
  empty_state: "A state is hardly used",
  indistinguishable_states: "Two states look alike",
  low_agreement: "The state is often uncertain",
  residuals_not_normal: "The model misses the shape of the data",
  residuals_correlated: "The model misses a pattern in time",
  dwell_not_geometric: "Stays do not last as the model expects",
  covariates_unused: "The covariates were not used",
  labels_unused: "The labels were not used",
  unknown_labels: "Some labels name no state",
  unknown_symbols: "Unknown symbols were read as missing",
  model_left_out: "The model is too large for the result",
  model_gone: "The model has been deleted",
  no_uncertainty: "The standard errors could not be found",
  not_at_maximum: "The model is not the best fit to this data",
  not_identified: "The data does not determine some parameters",
  other_data: "The model was fitted to other data",
  replicates_left_out: "Many replicates could not be used",
  too_few_replicates: "The intervals rest on too few replicates",
  state_changed: "Some states have changed their meaning",
  states_renumbered: "Some states have new numbers",
  impossible_sequences: "Some sequences are impossible under some models",
  inputs_differ: "The models read the file in different ways",
  nothing_compared: "The models have no row in common",
};

/** @param {unknown} problem an error, or a problem of the API @param {Follow} [follow] */
export function problemText(problem, follow) {
  const { detail, message, mentions } = Object(Object(problem).problem ?? problem);
  return reworded(detail ?? message ?? String(problem), mentions, follow);
}

/** Warnings of one kind share a headline. @param {Warning[]} warnings @param {Follow} [follow] */
export function warningList(warnings, follow) {
  const codes = [...new Set(warnings.map(({ code }) => code))];
  return (
    codes.length > 0 &&
    el(
      "ul",
      { className: "notice warnings", ariaLabel: "Warnings" },
      ...codes.map((code) =>
        el(
          "li",
          {},
          el("strong", {}, `${HEADLINES[code] ?? "Take note"}. `),
          ...warnings
            .filter((warning) => warning.code === code)
            .flatMap(({ message, mentions }, at) => [at > 0 && " ", reworded(message, mentions, follow)]),
        ),
      ),
    )
  );
}
