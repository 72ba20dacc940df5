/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. A string among the children becomes a text node, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`the page lacks #${id}`);
}

/** @param {string} label @param {() => unknown} onclick @param {Partial<HTMLButtonElement>} properties */
export const button = (label, onclick, properties = {}) =>
  el("button", { type: "button", onclick, ...properties }, label);

/** A heading, its note, and any controls to their right.
 * @param {"h1" | "h2"} level @param {string} title @param {string} note @param {Child[]} controls */
export const heading = (level, title, note, ...controls) =>
  el(
    "div",
    { className: "bar" },
    el("div", {}, el(level, {}, title), el("p", { className: "muted" }, note)),
    ...controls,
  );

/** @param {string} title @param {string} note @param {Child[]} content @param {Child[]} controls */
export const card = (title, note, content, controls = []) =>
  el("section", { className: "card", ariaLabel: title }, heading("h2", title, note, ...controls), ...content);

/** A menu that is read when it is needed, and hidden if it leaves no choice.
 * @param {string} label @param {string[]} names @param {() => unknown} onchange */
export const choice = (label, names, onchange) =>
  el("select", { ariaLabel: label, onchange, hidden: names.length < 2 }, ...names.map((name) => new Option(name)));

/**
 * Shows the first of some choices, and gives a menu of them if there are several.
 * @param {string} label @param {string[]} names @param {(choice: number) => void} show
 */
export function menu(label, names, show) {
  show(0);
  const select = choice(label, names, () => show(select.selectedIndex));
  return names.length > 1 && select;
}

/** A table that scrolls sideways if it must. @param {Child[]} headings @param {HTMLElement[]} bodies */
export function table(headings, bodies, className = "") {
  const head = el("tr", {}, ...headings.map((heading) => el("th", { scope: "col" }, heading)));
  return el("div", { className: "scroll" }, el("table", { className }, el("thead", {}, head), ...bodies));
}

/** @param {Record<string, Child>} values */
export const figures = (values) =>
  el(
    "dl",
    { className: "figures" },
    ...Object.entries(values).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))),
  );

/** @param {string} colour @param {string} label @param {string} shape */
export function swatch(colour, label, shape = "") {
  const chip = el("span", { className: `swatch ${shape}` });
  chip.style.color = colour;
  return el("span", {}, chip, label);
}

/** @param {Omit<import("./types.js").Trace, "x" | "y">[]} entries */
export const legend = (entries) =>
  el(
    "div",
    { className: "legend" },
    ...entries.map(
      ({ colour, label, line, dashed, dots }) =>
        label && swatch(colour, label, dashed ? "line dashed" : line ? "line" : dots ? "dot" : ""),
    ),
  );

/** @param {Blob} content @param {string} name */
export function download(content, name) {
  const href = URL.createObjectURL(content);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // the browser does not say when it has read it
}

/** @param {HTMLInputElement} picker @param {(file: File) => unknown} take */
export function onFile(picker, take) {
  picker.onchange = () => {
    const file = picker.files?.[0];
    picker.value = ""; // so that choosing the same file again is a change
    if (file) take(file);
  };
}

/** @param {string} label @param {(file: File) => unknown} take */
export function filePicker(label, take) {
  const picker = el("input", { type: "file", hidden: true });
  onFile(picker, take);
  return el(
    "span",
    {},
    picker,
    button(label, () => picker.click()),
  );
}
