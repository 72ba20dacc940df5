// The part of the form that depends on the family.
/** @import { Table } from "./types.js" */
import { byId, el } from "./dom.js";
import { FAMILIES } from "./families.js";

const columnTypes = byId("column-types", HTMLElement);
const variants = byId("variants", HTMLElement);
const controls = [...variants.querySelectorAll("select"), ...variants.querySelectorAll("input")];

/** The families that take an option, or none if it is not one of a family's. @param {string} option */
const takersOf = (option) => Object.values(FAMILIES).filter(({ options }) => options.includes(option));

/** Each column's menu, which keeps its choice while the column is unchecked. @type {WeakMap<object, HTMLLabelElement>} */
const menus = new WeakMap();
/** The columns whose family the user has picked. @type {WeakSet<object>} */
const picked = new WeakSet();

/** @param {Table["columns"][number]} column */
function menuOf(column) {
  let label = menus.get(column);
  if (!label) {
    const select = el(
      "select",
      {},
      ...takersOf("column_types").map(({ title, emission_type }) => new Option(title, emission_type)),
    );
    select.onchange = () => picked.add(column);
    menus.set(column, (label = el("label", {}, column.name, select)));
  }
  return label;
}

/** @param {Table["columns"][number]} column @param {string | undefined} family */
export function suggestColumnType(column, family) {
  const select = menuOf(column).querySelector("select");
  if (select && family && !picked.has(column)) select.value = family;
}

/** @param {string} family @param {Table["columns"]} columns that are to be fitted */
export function offerVariants(family, columns) {
  for (const control of controls)
    control.disabled = takersOf(control.name).length > 0 && !FAMILIES[family].options.includes(control.name);
  columnTypes.hidden = family !== "mixed";
  columnTypes.replaceChildren(...(columnTypes.hidden ? [] : columns.map(menuOf)));
}

/** @returns {Record<string, string>} */
export const variantFields = () => ({
  ...Object.fromEntries(controls.filter(({ disabled }) => !disabled).map(({ name, value }) => [name, value])),
  column_types: [...columnTypes.querySelectorAll("select")].map(({ value }) => value).join(),
});
