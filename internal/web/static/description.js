// The one description of a model, which tells it from the other fits of a file.
/** @import { Model, StoredModel } from "./types.js" */
import { FAMILIES } from "./families.js";
import { counted } from "./format.js";

/** @type {Record<string, string>} */
const TRANSFORMS = {
  log: "logarithm of",
  diff: "differences of",
  log_return: "log returns of",
  movement: "steps and turns of",
  movement_lon_lat: "steps and turns of",
};
const MAX_COLUMNS_NAMED = 4;

/** @param {string} family */
const titleOf = (family) => FAMILIES[family]?.title ?? family;

/** @param {string} family @param {number} states */
export const modelTitle = (family, states) => `${titleOf(family)}, ${counted(states, "state")}`;

/** @param {string[] | undefined} names @param {number} count of columns @param {string} [transform] */
function dataOf(names, count, transform = "") {
  const named = names?.slice(0, MAX_COLUMNS_NAMED) ?? [];
  const columns = named.length
    ? named.join(", ") + (count > named.length ? ` and ${count - named.length} more` : "")
    : count > 1 && counted(count, "column");
  return TRANSFORMS[transform] ? `${TRANSFORMS[transform]} ${columns || "the values"}` : columns || "";
}

/** A list entry lacks the parameters, and with them the covariance and the names of the covariates.
 * @param {StoredModel} entry */
const entryParts = ({ emission_type, n_hidden_states, description: about }) => ({
  title: modelTitle(emission_type, n_hidden_states),
  options: about
    ? [
        about.ar_order > 0 && counted(about.ar_order, "lag"),
        about.n_components > 1 && counted(about.n_components, "component"),
        about.has_dwell && "negative binomial stays",
        about.has_transition_covariates && "covariates in the transitions",
        about.has_emission_covariates && "covariates in the emissions",
      ]
    : [],
  data: about ? dataOf(about.columns, about.n_columns, about.transform) : "",
});

/** @param {Model} model */
function modelParts({ emission_type, transition, emission, dwell, transition_covariates, emission_covariates, input }) {
  const { ar_order = 0, n_components = 1, covariance_type, columns } = emission;
  const usualCovariance = FAMILIES[emission_type]?.covariance_types[0];
  const families = columns && [...new Set(columns.map((column) => titleOf(column.emission_type)))].join(", ");
  return {
    title: `${titleOf(emission_type)}${families ? ` (${families})` : ""}, ${counted(transition.length, "state")}`,
    options: [
      ar_order > 0 && counted(ar_order, "lag"),
      n_components > 1 && counted(n_components, "component"),
      covariance_type && covariance_type !== usualCovariance && `${covariance_type} covariance`,
      dwell && "negative binomial stays",
      transition_covariates && `transitions by ${transition_covariates.terms?.join(" + ")}`,
      emission_covariates && `emissions by ${emission_covariates.terms?.join(" + ")}`,
    ],
    data: dataOf(input?.columns, input?.columns?.length ?? 0, input?.transform),
  };
}

/**
 * The description in three parts, of which the last two may be empty: the family and states, the options that are not
 * at their defaults, and the data.
 * @param {Model | StoredModel} source a model, or an entry of the list of models
 */
export function descriptionParts(source) {
  const model = "emission" in source ? source : source.model;
  const { title, options, data } = model ? modelParts(model) : entryParts(/** @type {StoredModel} */ (source));
  return { title, options: options.filter(Boolean).join(", "), data };
}

/** As in "Gaussian, 2 states, 1 lag · log returns of Close". @param {Model | StoredModel} source */
export function describeModel(source) {
  const { title, options, data } = descriptionParts(source);
  return `${title}${options && `, ${options}`}${data && ` · ${data}`}`;
}
