/** @import { Trace } from "./types.js" */
/** @import uPlot from "./uplot/uPlot.esm.js" */
import { chart } from "./chart.js";

/** @typedef {{colour: string, x: number[], lower: (number | null)[], upper: (number | null)[], bars?: boolean}} Band */

const OPACITY = 0.16; // so that overlapping bands, and the lines over them, can all be seen

/** @param {uPlot} plot @param {Band} band */
function paint(plot, { colour, x, lower, upper, bars }) {
  const { ctx: context } = plot;
  /** @param {number} at @param {(number | null)[]} end @returns {[number, number]} */
  const point = (at, end) => [plot.valToPos(x[at], "x", true), plot.valToPos(Number(end[at]), "y", true)];
  const known = (/** @type {number} */ at) => lower[at] != null && upper[at] != null;
  context.save();
  context.fillStyle = colour;
  context.globalAlpha = bars ? 0.6 : OPACITY;
  context.beginPath();
  for (const at of [...x.keys()].filter(known)) {
    const [left, top] = point(at, upper);
    if (bars) context.rect(left - devicePixelRatio, top, 2 * devicePixelRatio, point(at, lower)[1] - top);
    if (bars || !known(at + 1)) continue;
    context.moveTo(left, top);
    for (const corner of [point(at + 1, upper), point(at + 1, lower), point(at, lower)]) context.lineTo(...corner);
  }
  context.fill();
  context.restore();
}

/** A chart with bands, or error bars, behind its traces.
 * @param {Trace[]} traces @param {Band[]} bands @param {Parameters<typeof chart>[1]} frame */
export function bandChart(traces, bands, frame) {
  // A trace with neither line nor dots is not drawn, but the axis makes room for it.
  const edges = bands.flatMap(({ colour, x, lower, upper }) => [lower, upper].map((y) => ({ colour, x, y })));
  return chart([...edges, ...traces], { ...frame, behind: (plot) => bands.forEach((band) => paint(plot, band)) });
}
