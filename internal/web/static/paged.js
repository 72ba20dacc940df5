/** @import { Child } from "./dom.js" */
import { button, el, table } from "./dom.js";
import { number } from "./format.js";

const PAGE_ROWS = 8; // few enough to share a screen with the plot

/**
 * A table that holds one page of its items at a time, however many they are. Each row can be chosen.
 * @template Item
 * @param {Item[]} items
 * @param {Record<string, ((item: Item) => Child) | false>} columns by heading; false leaves one out
 * @param {(item: Item) => void} choose
 */
export function pagedTable(items, columns, choose) {
  const shown = Object.entries(columns).flatMap(([heading, cell]) => (cell ? { heading, cell } : []));
  const pages = Math.max(1, Math.ceil(items.length / PAGE_ROWS));
  const body = el("tbody");
  const place = el("span", { className: "muted", ariaLive: "polite" });
  const page = el("input", {
    type: "number",
    min: "1",
    max: String(pages),
    ariaLabel: "Page",
    onchange: () => turnTo(Math.round(page.valueAsNumber) || 1),
  });

  /** @param {Item} item */
  function row(item) {
    const [first, ...rest] = shown.map(({ cell }) => cell(item));
    const handle = el("button", { type: "button", className: "quiet", title: "Show on the plot" }, first);
    const cells = [el("th", { scope: "row" }, handle), ...rest.map((content) => el("td", {}, content))];
    return el("tr", { onclick: () => choose(item) }, ...cells);
  }

  /** @param {number} wanted from 1 */
  function turnTo(wanted) {
    page.valueAsNumber = Math.max(1, Math.min(pages, wanted));
    const from = (page.valueAsNumber - 1) * PAGE_ROWS;
    const to = Math.min(items.length, from + PAGE_ROWS);
    body.replaceChildren(...items.slice(from, to).map(row));
    place.textContent = `${number(from + 1)}–${number(to)} of ${number(items.length)}`;
  }

  turnTo(1);
  const headings = shown.map(({ heading }) => heading);
  return el(
    "div",
    { className: "paged" },
    table(headings, [body]),
    pages > 1 &&
      el(
        "div",
        { className: "bar" },
        place,
        button("«", () => turnTo(1), { ariaLabel: "First page" }),
        button("‹", () => turnTo(page.valueAsNumber - 1), { ariaLabel: "Previous page" }),
        page,
        button("›", () => turnTo(page.valueAsNumber + 1), { ariaLabel: "Next page" }),
        button("»", () => turnTo(pages), { ariaLabel: "Last page" }),
      ),
  );
}
