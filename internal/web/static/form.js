// Draws the form from the state, and puts what the user enters into the settings.
/** @import { Table } from "./types.js" */
/** @import { Settings } from "./state.js" */
/** @import { Choices } from "./variants.js" */
import { byId, el } from "./dom.js";
import { FAMILIES } from "./families.js";
import { counted, number } from "./format.js";
import { items, record } from "./query.js";
import { change, state, watch } from "./state.js";
import { choices, isMovement, offeredAs, ROLES, takes, typeSetting } from "./variants.js";

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

export const form = byId("setup", HTMLFormElement);
const columnList = byId("columns", HTMLElement);
const columnTypes = byId("column-types", HTMLElement);

/** @param {ParentNode} part of the form */
const controlsIn = (part) => [.../** @type {NodeListOf<Control>} */ (part.querySelectorAll("[name]"))];

/** The controls that hold one setting each, by its name. */
export const controls = new Map(controlsIn(form).map((control) => [control.name, control]));

/** @param {Settings} settings */
export const set = (settings) => change({ settings: { ...state.settings, ...settings } });

/** @param {Control} control */
export const labelOf = (control) => control.dataset.label ?? control.labels?.[0].firstChild?.textContent?.trim() ?? "";

/** A column that has no header is known by its place from 0. @param {string | number} place */
export function ordinal(place) {
  const count = Number(place) + 1;
  const suffixes = /** @type {Settings} */ ({ one: "st", two: "nd", few: "rd" });
  return `${count}${suffixes[new Intl.PluralRules("en", { type: "ordinal" }).select(count)] ?? "th"}`;
}

/** @param {string} name */
const columnTitle = (name) =>
  state.table?.dialect?.header === false
    ? items(name)
        .map((place) => `${ordinal(place)} column`)
        .join(", ")
    : name;

/** What each part was last filled from. @type {WeakMap<HTMLElement, string>} */
const filledFrom = new WeakMap();

/** Fills a part only if its content would differ, so that focus and open menus survive.
 * @template Item @param {HTMLElement} part @param {Item[]} list @param {(item: Item, at: number) => Node} make */
function fill(part, list, make) {
  const key = JSON.stringify(list);
  if (filledFrom.get(part) !== key) part.replaceChildren(...list.map(make));
  filledFrom.set(part, key);
}

/** @param {HTMLElement} menu @param {string} first the text for no column @param {string[]} names */
const offerColumns = (menu, first, names) =>
  fill(
    menu,
    [[first, ""], ...names.map((name) => [columnTitle(name), name])],
    ([text, name]) => new Option(text, name),
  );

/** @param {Table["columns"]} all @param {Choices} chosen */
function drawColumns(all, { columns, fasta }) {
  const names = all.map(({ name }) => name);
  fill(columnList, names.map(columnTitle), (title, at) =>
    el("label", { title }, el("input", { type: "checkbox", value: names[at] }), el("span", {}, title), el("small")),
  );
  const [boxes, notes] = [columnList.querySelectorAll("input"), columnList.querySelectorAll("small")];
  all.forEach(({ name, kind, n_missing }, at) => {
    boxes[at].checked = columns.includes(name);
    notes[at].textContent = n_missing ? `${kind}, ${number(n_missing)} missing` : kind;
  });
  boxes[0]?.setCustomValidity(fasta || columns.length ? "" : "Choose a column to fit.");
  for (const role of ROLES)
    offerColumns(/** @type {Control} */ (controls.get(role)), "None", offeredAs(role, state.table));
  const spare = names.filter((name) => columns.length > 1 || !columns.includes(name));
  for (const menu of covariateMenus) offerColumns(menu, "Add", spare);
}

/** @param {Choices} chosen */
function drawColumnTypes({ values, columns, types, allowsColumnType }) {
  const families = Object.values(FAMILIES).filter(({ emission_type }) => takes(emission_type, "column_types"));
  const titles = isMovement(values.transform) ? ["Step", "Turn"] : columns.map(columnTitle);
  const menus = types.map((_, at) => [titles[at], typeSetting(columns[at])]);
  columnTypes.hidden = !types.length;
  fill(columnTypes, menus, ([title, name]) =>
    el("label", {}, title, el("select", { name }, ...families.map((own) => new Option(own.title, own.emission_type)))),
  );
  columnTypes.querySelectorAll("select").forEach((menu, at) => {
    menu.value = types[at];
    for (const option of menu.options) option.disabled = !allowsColumnType(option.value, at);
  });
}

/** @param {Control} control @param {Choices} chosen */
function drawControl(control, { values, allows }) {
  const value = values[control.name] ?? "";
  control.disabled = !allows(control.name);
  if (control instanceof HTMLSelectElement)
    for (const option of control.options) option.disabled = !allows(control.name, option.value);
  if (control instanceof HTMLInputElement && control.type === "checkbox") control.checked = value === "true";
  else if (control.value !== value) control.value = value;
}

/** A closed group still shows what is set in it. @param {HTMLDetailsElement} group @param {Choices} chosen */
function drawSummary(group, { isSet }) {
  const said = controlsIn(group)
    .filter(({ name }) => isSet(name))
    .map((control) => {
      const value = control instanceof HTMLSelectElement ? control.selectedOptions[0]?.text : control.value;
      return `${labelOf(control)}: ${value}`;
    });
  group.querySelector("summary > span")?.replaceChildren(said.join(" · "));
}

function fileFacts(/** @type {boolean} */ fasta) {
  const { source, table } = state;
  if (!table) return source ? "Not read" : "CSV, TSV or FASTA";
  return fasta
    ? `${counted(table.n_rows, "symbol")} in ${counted(table.sequences.length, "record")}`
    : `${counted(table.n_rows, "row")}, ${counted(table.columns.length, "column")}`;
}

function draw() {
  const { source, table } = state;
  const chosen = choices(state);
  byId("file-name", HTMLElement).textContent = source?.file.name ?? "Drop a file, or browse";
  byId("file-facts", HTMLElement).textContent = fileFacts(chosen.fasta);
  byId("reading", HTMLElement).hidden = !source || chosen.fasta;
  byId("table-fields", HTMLElement).hidden = !table || chosen.fasta;
  byId("covariates", HTMLElement).hidden = chosen.fasta || (table?.columns.length ?? 0) < 2;
  byId("fit", HTMLButtonElement).disabled = !source;
  drawColumns(table?.columns ?? [], chosen);
  drawColumnTypes(chosen);
  for (const control of controls.values()) drawControl(control, chosen);
  for (const menu of covariateMenus) menu.disabled = !chosen.allows(menu.dataset.addsTo ?? "");
  for (const group of form.querySelectorAll("details")) drawSummary(group, chosen);
  controls.get("most")?.setAttribute("min", chosen.values.fewest);
  controls.get("extend_range")?.toggleAttribute("disabled", chosen.values.fewest === chosen.values.most);
}

/** A column cannot explain itself, so it is no longer fitted. @param {string} setting @param {string} column */
function addCovariate(setting, column) {
  const { values, columns } = choices(state);
  const term = /[:^(),]/.test(column) ? `\`${column}\`` : column;
  set({
    [setting]: record([...new Set([...items(values[setting]), term])]),
    ...(columns.includes(column) && { columns: record(columns.filter((name) => name !== column)) }),
  });
}

/** @param {Event} event */
function enter({ target }) {
  const control = /** @type {HTMLInputElement} */ (target);
  if (columnList.contains(control)) {
    const ticked = [...columnList.querySelectorAll("input")].filter(({ checked }) => checked);
    set({ columns: record(ticked.map(({ value }) => value)) });
  } else if (control.dataset.addsTo) {
    const column = control.value;
    control.value = "";
    addCovariate(control.dataset.addsTo, column);
  } else if (control.name) {
    set({ [control.name]: control.type === "checkbox" ? String(control.checked) : control.value });
  }
}

const covariateMenus = /** @type {NodeListOf<HTMLSelectElement>} */ (form.querySelectorAll("[data-adds-to]"));
controls
  .get("emission_type")
  ?.append(...Object.entries(FAMILIES).map(([value, { title, suits }]) => new Option(`${title}: ${suits}`, value)));
form.oninput = enter;
// The browser cannot point at a control that is folded away.
form.addEventListener("invalid", ({ target }) => Object(target).closest("details")?.setAttribute("open", ""), true);
watch(["source", "table", "settings"], draw);
draw();
