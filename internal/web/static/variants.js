// The part of the form that depends on the family.
/** @import { Table } from "./types.js" */
import { byId, el } from "./dom.js";
import { FAMILIES } from "./families.js";

const columnTypes = byId("column-types", HTMLElement);
const variants = byId("variants", HTMLElement);
const controls = [...variants.querySelectorAll("select"), ...variants.querySelectorAll("input")];

/** The families that take each field, unless all do. @type {Record<string, string[] | undefined>} */
const TAKEN_BY = { covariance_type: ["gaussian", "student_t"], n_components: ["gaussian"], ar_order: ["gaussian"] };
const COLUMN_FAMILIES = ["gaussian", "student_t", "poisson", "negative_binomial", "discrete"];

/** Each column's menu, which keeps its choice while the column is unchecked. @type {WeakMap<object, HTMLLabelElement>} */
const menus = new WeakMap();

/** @param {Table["columns"][number]} column */
function menuOf(column) {
  let label = menus.get(column);
  if (!label) {
    const select = el("select", {}, ...COLUMN_FAMILIES.map((family) => new Option(FAMILIES[family].name, family)));
    select.value = column.kind === "symbol" ? "discrete" : "gaussian";
    menus.set(column, (label = el("label", {}, column.name, select)));
  }
  return label;
}

/** @param {string} family @param {Table["columns"]} columns that are to be fitted */
export function offerVariants(family, columns) {
  for (const control of controls) control.disabled = TAKEN_BY[control.name]?.includes(family) === false;
  columnTypes.hidden = family !== "mixed";
  columnTypes.replaceChildren(...(columnTypes.hidden ? [] : columns.map(menuOf)));
}

/** @returns {Record<string, string>} */
export const variantFields = () => ({
  ...Object.fromEntries(controls.filter(({ disabled }) => !disabled).map(({ name, value }) => [name, value])),
  column_types: [...columnTypes.querySelectorAll("select")].map(({ value }) => value).join(),
});
