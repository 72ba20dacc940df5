// A parameter in a table's cell: its estimate and, beneath that, its confidence interval or why it has none.
/** @import { Intervals } from "./types.js" */
import { el } from "./dom.js";

/** The keys that lead to a parameter, in a model and in its intervals alike. @typedef {(string | number)[]} Path */

const STATUS = { fixed: "fixed", on_bound: "on a bound", not_identified: "not identified" };

/** @param {unknown} tree @param {Path} path @returns {number | null} null unless the path leads to a number */
export function numberAt(tree, path) {
  const leaf = path.reduce((node, key) => Object(node)[key], tree);
  return typeof leaf === "number" ? leaf : null;
}

/** As the API names a parameter, such as `emission.means[0][1]`. @param {Path} path */
const nameOf = (path) =>
  path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`))
    .join("")
    .slice(1);

/** @param {Intervals | undefined} intervals */
export function estimateCells(intervals) {
  const statuses = new Map(intervals?.marked?.map(({ name, status }) => [name, STATUS[status]]));
  /**
   * @param {string} text the estimate
   * @param {Path} path
   * @param {(end: number) => string} format
   * @param {{of?: string, restsOn?: Path}} details `of` says which part of the text has the interval, and `restsOn`
   *   names the parameter whose status a derived quantity shares
   */
  return (text, path, format, { of = "", restsOn = path } = {}) => {
    if (!intervals) return el("td", {}, text);
    const lower = numberAt(intervals.lower, path);
    const upper = numberAt(intervals.upper, path);
    const interval =
      lower === null || upper === null
        ? (statuses.get(nameOf(restsOn)) ?? "no interval")
        : `${format(lower)} to ${format(upper)}`;
    return el("td", {}, text, el("small", { className: "interval" }, `${of} ${interval}`.trim()));
  };
}

/** @typedef {ReturnType<typeof estimateCells>} EstimateCell */

/** @param {{confidence?: number}} intervals */
export const level = ({ confidence = 0.95 }) => `${Number((100 * confidence).toFixed(2))}%`;

/** @param {Intervals | undefined} intervals */
export const intervalNote = (intervals) =>
  intervals ? ` Beneath an estimate is its ${level(intervals)} confidence interval.` : "";
