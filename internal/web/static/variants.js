// Which choices go together, as GET /families says. A choice gives way to those before it: the columns, the transform,
// the family, and then the options.
/** @import { Family, Table } from "./types.js" */
/** @import { Settings } from "./state.js" */
import registry from "../families" with { type: "json" };
import { FAMILIES } from "./families.js";
import { items } from "./query.js";

export const FASTA = "text/x-fasta";

/** The options that depend on the family or on each other, with the value at which each does nothing. @type {Settings} */
export const OPTIONS = {
  covariance_type: "",
  n_components: "1",
  ar_order: "0",
  dwell: "",
  transition_covariates: "",
  emission_covariates: "",
};

/** Standard errors take a pass over the data for each parameter, so larger fits go without unless the user asks. */
const ERROR_BARS = { maxCells: 200_000, maxStates: 6, maxColumnsWithLags: 4 };

/** The setting that holds the family of one of some mixed columns. @param {string} column */
export const typeSetting = (column) => `type:${column}`;

/** @param {string} transform */
export const isMovement = (transform) => transform.startsWith("movement");

/** @param {Family} family @param {string} transform */
const takesTransform = (family, transform) => family.transforms.some((own) => own === (transform || "none"));

/** @param {string} family @param {string} option */
export const takes = (family, option) => FAMILIES[family].options.includes(option);

/** The settings that name a column which describes the rows. */
export const ROLES = /** @type {const} */ (["index", "group"]);

/** Each column, and the suggestion, which may join several. @param {(typeof ROLES)[number]} role @param {Table} [table] */
export const offeredAs = (role, table) =>
  table ? [...new Set([table.columns.map(({ name }) => name), table.suggested?.[role] ?? []].flat())] : [];

/** The names of the ticked columns, which follow the service's suggestion until the user changes one.
 * @param {Settings} settings @param {Table | undefined} table */
function tickedColumns({ columns }, table) {
  if (!table) return [];
  if (columns !== undefined) return items(columns).filter((name) => table.columns.some((own) => own.name === name));
  return table.suggested?.columns ?? table.chosen.map((at) => table.columns[at].name);
}

/**
 * What the form shows and sends: the settings that are allowed, and the defaults in place of any others.
 * @param {{settings: Settings, table?: Table, source?: {type: string}}} state
 */
export function choices({ settings, table, source }) {
  const fasta = source?.type === FASTA;
  const columns = tickedColumns(settings, table);
  const suggested = table?.suggested;
  /** @type {Settings} */
  const values = { fewest: "1", most: "4", extend_range: "false", ...settings };

  /** @param {string} transform */
  function allowsTransform(transform) {
    // Numbers may have been taken for ids, and a model that is applied to them must not lose its transform.
    const numbers =
      table?.columns.filter(({ name, kind }) => columns.includes(name) && /number|count|id/.test(kind)) ?? [];
    if (!isMovement(transform)) return !transform || numbers.length > 0;
    // Among columns that the user has left alone, the service finds the positions by their headers.
    const byHeaders = settings.columns === undefined && suggested?.positions !== undefined;
    return byHeaders || (numbers.length === 2 && columns.length === 2);
  }

  const excluded = new Map(Object.entries(suggested?.excluded_types ?? {}));
  /** @param {string} name of a family @param {string} column */
  const takesCells = (name, column) => values.transform !== "" || !excluded.get(column)?.some((own) => own === name);

  /** @param {string} name */
  function allowsFamily(name) {
    const family = registry.families.find(({ emission_type }) => emission_type === name);
    if (!family) return name === "mixed" && !fasta;
    if (fasta) return family.support === "symbol";
    if (!columns.every((column) => takesCells(name, column))) return false;
    const count = columns.length || family.min_columns;
    const { min_columns, max_columns = Infinity } = family;
    return count >= min_columns && count <= max_columns && takesTransform(family, values.transform);
  }

  /** @param {string} name of a family @param {number} at the column's place among the fitted ones */
  function allowsColumnType(name, at) {
    const family = registry.families.find(({ emission_type }) => emission_type === name);
    if (!family?.options.includes("column_types")) return false;
    if (!takesCells(name, columns[at])) return false;
    if (isMovement(values.transform)) return family.movement.includes(at ? "turn" : "step");
    return family.support === "symbol" || takesTransform(family, values.transform); // a transform passes over symbols
  }

  /** @param {string} name */
  const isSet = (name) => Boolean(values[name]) && values[name] !== OPTIONS[name];

  /** @param {string} name of an option @param {string} [value] */
  function allowsOption(name, value = "") {
    const family = values.emission_type;
    const ofFamily = registry.families.some(({ options }) => options.includes(name));
    const takers = family === "mixed" && name === "emission_covariates" ? types : [family];
    return (
      (!ofFamily || takers.some((taker) => takes(taker, name))) &&
      (name !== "covariance_type" || !value || FAMILIES[family].covariance_types.some((own) => own === value)) &&
      !(fasta && name.endsWith("covariates")) &&
      Number(values.most) >= (registry.min_states[name] ?? 0) &&
      !registry.conflicts.some((pair) => pair.includes(name) && pair.some((other) => other !== name && isSet(other)))
    );
  }

  /** The first of some families that is allowed. @param {(string | undefined)[]} wishes @param {(name: string) => boolean} allows */
  const firstOf = (wishes, allows) => [...wishes, ...Object.keys(FAMILIES)].find((name) => name && allows(name)) ?? "";

  values.transform = allowsTransform(settings.transform ?? "") ? (settings.transform ?? "") : "";
  values.emission_type = firstOf([settings.emission_type, suggested?.emission_type], allowsFamily);
  const types = (values.emission_type === "mixed" ? columns : []).map((column, at) => {
    const wish = suggested?.column_types?.[suggested.columns?.indexOf(column) ?? at] ?? suggested?.emission_type;
    return firstOf([settings[typeSetting(column)], wish], (name) => allowsColumnType(name, at));
  });
  for (const name in OPTIONS) values[name] = "";
  for (const name in OPTIONS) values[name] = allowsOption(name, settings[name]) ? (settings[name] ?? "") : "";
  for (const role of ROLES) {
    values[role] ??= suggested?.[role] ?? "";
    if (!offeredAs(role, table).includes(values[role])) values[role] = "";
  }
  values.error_bars ??= String(
    (table?.n_rows ?? 0) * columns.length <= ERROR_BARS.maxCells &&
      columns.length * (1 + Number(values.ar_order)) <= ERROR_BARS.maxColumnsWithLags &&
      Number(values.most) <= ERROR_BARS.maxStates &&
      ![values.emission_type, ...types].includes("discrete") && // whose alphabet may be of any size
      !isSet("n_components") &&
      values.extend_range !== "true",
  );

  /** Whether a control, or one of its values, may be chosen. @param {string} name @param {string} [value] */
  function allows(name, value = "") {
    if (name === "transform") return allowsTransform(value);
    if (name === "emission_type") return !value || allowsFamily(value);
    return !(name in OPTIONS) || allowsOption(name, value);
  }
  return { values, columns, types, fasta, allows, allowsColumnType, isSet };
}

/** @typedef {ReturnType<typeof choices>} Choices */
