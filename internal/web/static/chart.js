/** @import { Trace } from "./types.js" */
import { GRID, MUTED } from "./colours.js";
import { el, legend } from "./dom.js";
import { tick } from "./format.js";
import uPlot from "./uplot/uPlot.esm.js";

const FONT = `11px ${getComputedStyle(document.documentElement).fontFamily}`;
export const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) =>
  [1, 2, 5].map((digit) => digit * 10 ** power),
).flat();

/** @param {uPlot.Axis} changes @returns {uPlot.Axis} */
export const axis = (changes) => ({
  stroke: MUTED,
  font: FONT,
  labelFont: FONT,
  labelSize: 18,
  gap: 6,
  size: 26,
  grid: { stroke: GRID, width: 1 },
  ticks: { show: false },
  values: (_, splits) => splits.map(tick),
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
    if (box.isConnected) return;
    observer.disconnect();
    plot.destroy();
  });
  observer.observe(box);
  return { box, plot };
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
 * @param {{x: uPlot.Axis, y: uPlot.Axis, margin?: number, fromZero?: boolean}} frame margin is room at both ends of x
 */
export function chart(traces, { x, y, margin = 0, fromZero = false }) {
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
      axes: [
        axis({ space: 70, ...x }),
        axis({ size: (_, labels) => 16 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)), ...y }),
      ],
      series: [{}, ...traces.map(style)],
    },
    uPlot.join(traces.map((trace) => [trace.x, trace.y])),
  );
  Object.assign(box, { role: "img", ariaLabel: `${y.label} by ${x.label ?? "category"}` });
  return el("div", {}, box, legend(traces));
}
