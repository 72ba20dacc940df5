// The frame of a map: its axes, and the part of the ground that is in view.
/** @import { Track } from "./map.js" */
/** @import uPlot from "./uplot/uPlot.esm.js" */
import { axis, growingGutter, horizontal, mount } from "./chart.js";
import { shortened } from "./format.js";
import { followFingers, followKeys } from "./gestures.js";
import { paint } from "./map-paint.js";

const HEIGHT = 420;
const BOTTOM = 44; // the room for the horizontal axis, in pixels
const PADDING = 12;
const KEY_STEP = 60; // pixels
const LEAST_SHARE = 1e-5; // of the whole map; far less would leave the ticks too few digits to differ in

/** @typedef {{east: number[], north: number[]}} Extent */

/** @param {Extent} extent */
const sizeOf = ({ east, north }) => Math.hypot(east[1] - east[0], north[1] - north[0]);

/** Shifts a range until its middle lies within another. @param {number[]} ends @param {number[]} bounds */
function keptWithin([from, to], [least, most]) {
  const middle = (from + to) / 2;
  return [from, to].map((end) => end + Math.max(least, Math.min(most, middle)) - middle);
}

/** @param {Track[]} tracks @returns {Extent} */
function extentOf(tracks) {
  const fixes = tracks.flatMap((track) => track.fixes);
  const range = (/** @type {"east" | "north"} */ way) => [
    fixes.reduce((least, fix) => Math.min(least, fix[way]), Infinity),
    fixes.reduce((most, fix) => Math.max(most, fix[way]), -Infinity),
  ];
  return { east: range("east"), north: range("north") };
}

/** Widens an extent until a pixel is the same distance both ways.
 * @param {Extent} extent @param {number} across the plot, in pixels @param {boolean} degrees @returns {Extent} */
function withEqualScales({ east, north }, across, degrees) {
  const up = HEIGHT - BOTTOM - PADDING;
  const shrink = degrees ? Math.max(0.01, Math.cos(((north[0] + north[1]) / 2) * (Math.PI / 180))) : 1;
  const pixel = 1.1 * Math.max(((east[1] - east[0]) * shrink) / across, (north[1] - north[0]) / up) || 1e-3;
  /** @param {number[]} ends @param {number} span */
  const around = ([from, to], span) => [(from + to - span) / 2, (from + to + span) / 2];
  return { east: around(east, (across * pixel) / shrink), north: around(north, up * pixel) };
}

/** @param {Track[]} tracks @param {string[]} colours @param {string[]} names of the axes @param {boolean} degrees */
export function trackPlot(tracks, colours, names, degrees) {
  const whole = extentOf(tracks);
  let shown = whole;
  const gutter = growingGutter(() => show(shown));
  /** @param {keyof Extent} way @returns {uPlot.Range.Function} */
  const range = (way) => (plot) =>
    /** @type {[number, number]} */ (withEqualScales(shown, plot.width - gutter.width - 18 - PADDING, degrees)[way]);
  const { box, plot } = mount(
    {
      height: HEIGHT,
      padding: [PADDING, PADDING, 0, 0],
      series: [{}, {}],
      scales: { x: { time: false, range: range("east") }, y: { range: range("north") } },
      cursor: {
        x: false,
        y: false,
        points: { show: false },
        drag: { y: true, setScale: false },
        bind: { dblclick: () => null },
      },
      axes: [
        horizontal(axis({ label: shortened(names[0], 48), size: BOTTOM - 18, labelSize: 18, space: 80 })),
        axis({ label: shortened(names[1], 48), size: gutter.fit, labelSize: 18, space: 60 }),
      ],
      hooks: {
        draw: [(plot) => paint(plot, tracks, colours)],
        setSize: [() => queueMicrotask(() => show(shown))],
        setSelect: [zoomToSelection],
      },
    },
    [
      [0, 1],
      [null, null],
    ],
  );
  /** @param {Extent} extent */
  function show(extent) {
    shown = extent;
    plot.batch(() => plot.setData(plot.data)); // which asks the scales again
  }
  function zoomToSelection() {
    const { left, top, width, height } = plot.select;
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (Math.max(width, height) < 4) return;
    show({
      east: [left, left + width].map((at) => plot.posToVal(at, "x")),
      north: [top + height, top].map((at) => plot.posToVal(at, "y")),
    });
  }
  /** Holds the place at a point of the plot, so that the view can be zoomed about it and moved with it.
   * @param {number} left @param {number} top in pixels */
  function hold(left, top) {
    const share = sizeOf(shown) / sizeOf(whole) || 1;
    /** @param {number[]} ends @param {number} at @param {string} scale */
    function along(ends, at, scale) {
      const [place, next] = [plot.posToVal(at, scale), plot.posToVal(at + 1, scale)];
      /** @param {number} factor @param {number} pixels */
      return (factor, pixels) => ends.map((end) => place + factor * (end - place - pixels * (next - place)));
    }
    const [east, north] = [along(shown.east, left, "x"), along(shown.north, top, "y")];
    return (/** @type {number} */ factor, across = 0, down = 0) => {
      const allowed = Math.max(LEAST_SHARE, Math.min(1, share * factor)) / share;
      show({
        east: keptWithin(east(allowed, across), whole.east),
        north: keptWithin(north(allowed, down), whole.north),
      });
    };
  }
  /** @param {number} factor */
  const scale = (factor, across = 0, down = 0) =>
    hold(plot.over.clientWidth / 2, plot.over.clientHeight / 2)(factor, across, down);
  followFingers(box, (start) => {
    const { left, top } = plot.over.getBoundingClientRect();
    const move = hold(start.clientX - left, start.clientY - top);
    return (now, factor) => move(factor, now.clientX - start.clientX, now.clientY - start.clientY);
  });
  followKeys(box, scale, () => show(whole), {
    ArrowLeft: () => scale(1, KEY_STEP, 0),
    ArrowRight: () => scale(1, -KEY_STEP, 0),
    ArrowUp: () => scale(1, 0, KEY_STEP),
    ArrowDown: () => scale(1, 0, -KEY_STEP),
  });
  const ariaLabel = `${names[1]} by ${names[0]}. Keys: the arrows move, + − zoom, 0 shows all.`;
  Object.assign(box, { className: "map", tabIndex: 0, role: "application", ariaLabel, ondblclick: () => show(whole) });
  return { box, scale };
}
