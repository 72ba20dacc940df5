// Paints tracks on a plot.
/** @import { Fix, Track } from "./map.js" */
/** @import uPlot from "./uplot/uPlot.esm.js" */
import { INK } from "./colours.js";
import { shortened } from "./format.js";

const MAX_NAMES = 12; // more would hide the paths
const MAX_DOTS = 5000; // and more dots in view would hide the steps

/** @typedef {{context: CanvasRenderingContext2D, x(fix: Fix): number, y(fix: Fix): number, colours: string[]}} Pen */

/** A stroke for each stay. @param {Pen} pen @param {Fix[]} fixes */
function paintSteps({ context, x, y, colours }, fixes) {
  for (let at = 0; at < fixes.length;) {
    const { state } = fixes[at];
    context.strokeStyle = colours[state];
    context.beginPath();
    context.moveTo(x(fixes[at]), y(fixes[at]));
    for (; fixes[at]?.state === state; at++) {
      const next = fixes[at + 1];
      if (fixes[at].joined) context.lineTo(x(next), y(next));
      else if (next) context.moveTo(x(next), y(next));
    }
    context.stroke();
  }
}

/** The first states go on top, since their short steps would be hidden otherwise. @param {Pen} pen @param {Fix[]} fixes */
function paintDots({ context, x, y, colours }, fixes) {
  for (const fix of fixes.toSorted((a, b) => b.state - a.state)) {
    context.fillStyle = colours[fix.state];
    context.beginPath();
    context.arc(x(fix), y(fix), 1.75 * devicePixelRatio, 0, 2 * Math.PI);
    context.fill();
  }
}

/** @param {Pen} pen @param {Track} track */
function paintName({ context, x, y }, { name, fixes }) {
  const unit = devicePixelRatio;
  const last = fixes[fixes.length - 1];
  const leftwards = x(last) > context.canvas.width / 2;
  const label = /** @type {const} */ ([shortened(name, 16), x(last) + (leftwards ? -6 : 6) * unit, y(last)]);
  context.fillStyle = INK;
  context.strokeStyle = "#fff";
  context.lineWidth = 3 * unit;
  context.font = `600 ${12 * unit}px ${getComputedStyle(document.documentElement).fontFamily}`;
  context.textBaseline = "middle";
  context.textAlign = leftwards ? "right" : "left";
  context.strokeText(...label);
  context.fillText(...label);
}

/** @param {uPlot} plot @param {Track[]} tracks @param {string[]} colours */
export function paint(plot, tracks, colours) {
  const { ctx: context, bbox } = plot;
  /** @type {Pen} */
  const pen = {
    context,
    colours,
    x: ({ east }) => plot.valToPos(east, "x", true),
    y: ({ north }) => plot.valToPos(north, "y", true),
  };
  /** @param {number} value @param {uPlot.Scale} scale */
  const within = (value, { min, max }) => Number(min) <= value && value <= Number(max);
  const inView = tracks
    .flatMap(({ fixes }) => fixes)
    .filter(({ east, north }) => within(east, plot.scales.x) && within(north, plot.scales.y));
  const sparse = inView.length <= MAX_DOTS;
  const alone = () => tracks.flatMap(({ fixes }) => fixes.filter((fix, at) => !fix.joined && !fixes[at - 1]?.joined));
  context.save();
  context.beginPath();
  context.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  context.clip();
  context.lineWidth = sparse ? 1.5 * devicePixelRatio : 1; // a line of one pixel is far quicker to draw
  context.lineJoin = "round";
  for (const { fixes } of tracks) paintSteps(pen, fixes);
  paintDots(pen, sparse ? inView : alone());
  if (tracks.length <= MAX_NAMES) tracks.forEach((track) => paintName(pen, track));
  context.restore();
}
