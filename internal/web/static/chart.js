/** @import { Trace } from "./types.js" */
import { GRID, MUTED } from "./colours.js";
import { el, legend } from "./dom.js";
import { onRemoval } from "./removal.js";
import { multiples, roundTicks, tickLabels } from "./ticks.js";
import uPlot from "./uplot/uPlot.esm.js";

const FONT = `11px ${getComputedStyle(document.documentElement).fontFamily}`;
export const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) =>
  [1, 2, 5].map((digit) => digit * 10 ** power),
).flat();

const LABEL_GAP = 6;
const ruler = /** @type {CanvasRenderingContext2D} */ (el("canvas").getContext("2d"));
ruler.font = FONT;

/** In CSS pixels, in the axes' font. @param {string} text */
export const textWidth = (text) => ruler.measureText(text).width;

/** The room that a vertical axis needs. @param {string[] | null} labels */
const axisWidth = (labels) => 2 * LABEL_GAP + Math.ceil(Math.max(20, ...(labels ?? []).map(textWidth)));

/** Room for a vertical axis that is zoomed. It only grows, so that the plot does not shake.
 * @param {() => void} redraw is called when it has grown */
export function growingGutter(redraw) {
  const gutter = {
    width: 0,
    /** @param {uPlot} _ @param {string[] | null} labels */
    fit(_, labels) {
      if (axisWidth(labels) > gutter.width) queueMicrotask(redraw);
      gutter.width = Math.max(gutter.width, axisWidth(labels));
      return gutter.width;
    },
  };
  return gutter;
}

/** Blanks those labels of a horizontal axis that would be clipped, or run into the one before.
 * @param {uPlot} plot @param {number[]} ticks @param {string[]} labels */
function legible(plot, ticks, labels) {
  let free = 0;
  return labels.map((label, at) => {
    const middle = plot.bbox.left / devicePixelRatio + plot.valToPos(ticks[at], "x");
    const half = textWidth(label) / 2;
    if (middle - half < free || middle + half > plot.width) return "";
    free = middle + half + LABEL_GAP;
    return label;
  });
}

/** uPlot finds no step below 1e-16, and never ends a walk by a step that is lost in rounding. So it is left to choose
 * only among given steps. @param {uPlot.Axis} wanted @returns {uPlot.Axis} */
function placing({ incrs, space = 30 }) {
  if (incrs) return { splits: (_, __, from, to, step) => multiples(from, to, step) };
  return {
    incrs: [Number.MAX_VALUE],
    splits: ({ bbox }, vertical, from, to) =>
      roundTicks(from, to, (vertical ? bbox.height : bbox.width) / devicePixelRatio / Number(space)),
  };
}

/** @param {uPlot.Axis} changes @returns {uPlot.Axis} */
export const axis = (changes) => ({
  stroke: MUTED,
  font: FONT,
  labelFont: FONT,
  labelSize: 18,
  gap: LABEL_GAP,
  size: 26,
  grid: { stroke: GRID, width: 1 },
  ticks: { show: false },
  values: (_, splits) => tickLabels(splits),
  ...placing(changes),
  ...changes,
});

/** An axis with a name at each of 0, 1, 2, … @param {string[]} names @returns {uPlot.Axis} */
export const named = (names) => ({ splits: () => [...names.keys()], values: () => names, grid: { show: false } });

/**
 * Keeps a plot as wide as its box, for as long as that is on the page.
 * @param {Omit<uPlot.Options, "width">} options @param {uPlot.AlignedData} data
 */
export function mount(options, data) {
  const box = el("div");
  const plot = new uPlot({ ...options, width: 400, legend: { show: false } }, data, box);
  const observer = new ResizeObserver(() => {
    if (box.clientWidth) plot.setSize({ width: box.clientWidth, height: options.height });
  });
  observer.observe(box);
  onRemoval(box, () => {
    observer.disconnect();
    plot.destroy();
  });
  return { box, plot };
}

/** An axis that shows only its legible labels. @param {uPlot.Axis} whole @returns {uPlot.Axis} */
export function horizontal(whole) {
  const labelsOf = /** @type {(plot: uPlot, ticks: number[], ...rest: number[]) => string[]} */ (whole.values);
  return { ...whole, values: (plot, ticks, ...rest) => legible(plot, ticks, labelsOf(plot, ticks, ...rest)) };
}

/** @param {Trace} trace @returns {uPlot.Series} */
function style({ colour, bars, dots, line, dashed }) {
  const points = { show: Boolean(dots), size: dots, width: 0, fill: colour };
  if (bars) return { fill: colour, width: 0, points, paths: uPlot.paths.bars?.({ size: [bars, Infinity] }) };
  return {
    stroke: colour,
    width: line,
    dash: dashed ? [4, 4] : undefined,
    points,
    paths: line ? undefined : () => null,
  };
}

/**
 * Draws traces, each with its own ascending x, above their legend.
 * @param {Trace[]} traces
 * @param {{x: uPlot.Axis, y: uPlot.Axis, margin?: number, fromZero?: boolean, behind?: (plot: uPlot) => void}} frame
 *   margin is room at both ends of x, and behind paints under the traces
 */
export function chart(traces, { x, y, margin = 0, fromZero = false, behind }) {
  const ends = traces.flatMap((trace) => [trace.x[0] ?? [], trace.x.at(-1) ?? []]).flat();
  const { box } = mount(
    {
      height: 220,
      padding: [8, 12, 0, 0],
      cursor: { show: false, drag: { x: false } },
      scales: {
        x: { time: false, range: [Math.min(...ends) - margin, Math.max(...ends) + margin] },
        y: fromZero ? { range: (_, __, most) => [0, 1.05 * most || 1] } : {},
      },
      axes: [horizontal(axis({ space: 70, ...x })), axis({ size: (_, labels) => axisWidth(labels), ...y })],
      hooks: { drawAxes: behind ? [behind] : [] },
      series: [{}, ...traces.map(style)],
    },
    // uPlot draws nothing if x spans less than 1e-16, so it is given one more, out of view.
    uPlot.join([
      ...traces.map((trace) => /** @type {uPlot.AlignedData} */ ([trace.x, trace.y])),
      [[Math.max(...ends) + margin + 1]],
    ]),
  );
  Object.assign(box, { role: "img", ariaLabel: `${y.label} by ${x.label ?? "category"}` });
  return el("div", {}, box, legend(traces));
}
