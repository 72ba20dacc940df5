/** @import { Analysis, Report, Table, Upload } from "./types.js" */
/** @import uPlot from "./uplot/uPlot.esm.js" */
import { post } from "./api.js";
import { axis, growingGutter, horizontal, mount } from "./chart.js";
import { INK, statesOf } from "./colours.js";
import { button, card, legend } from "./dom.js";
import { sequenceChoice } from "./finder.js";
import { shortened } from "./format.js";
import { record } from "./query.js";
import { remark, slot } from "./slot.js";

const HEIGHT = 420;
const BOTTOM = 44; // the room for the horizontal axis, in pixels
const PADDING = 12;
const MAX_NAMES = 12; // more would hide the paths
const MAX_DOTS = 5000; // and more dots in view would hide the steps

/** A position, the state of the step that leaves it, and whether the next position is one step later in time.
 * @typedef {{east: number, north: number, state: number, joined: boolean}} Fix */
/** @typedef {{name: string, fixes: Fix[]}} Track */
/** @typedef {{east: number[], north: number[]}} Extent */

/**
 * Each sequence's known positions, in time order.
 * @param {Table} table @param {Analysis} analysis @param {boolean} degrees @returns {Track[]}
 */
function tracksOf({ sequences }, { states, starts, sequenceNames }, degrees) {
  let previous = NaN;
  return sequences.map(({ observations, positions }, sequence) => {
    const rows = /** @type {(number | null)[][]} */ (observations);
    const time = (/** @type {number} */ row) => positions?.[row] ?? row;
    const order = [...rows.keys()].sort((a, b) => time(a) - time(b));
    const fixes = order.flatMap((row, at) => {
      const [x, north] = rows[row];
      if (x === null || north === null) return [];
      const laps = degrees ? Math.round((previous - x) / 360) || 0 : 0; // so that a path may cross the 180th meridian
      const next = order[at + 1];
      const joined = time(next) === time(row) + 1 && !rows[next].includes(null);
      previous = x + 360 * laps;
      return { east: previous, north, state: states[starts[sequence] + at], joined };
    });
    return { name: sequences.length > 1 ? sequenceNames[sequence] : "", fixes };
  });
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
function paint(plot, tracks, colours) {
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

/** @param {Track[]} tracks @param {string[]} colours @param {string[]} names of the axes @param {boolean} degrees */
function trackPlot(tracks, colours, names, degrees) {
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
  Object.assign(box, { role: "img", ariaLabel: `${names[1]} by ${names[0]}`, ondblclick: () => show(whole) });
  return box;
}

/** The file's positions as they are, without the transform. @param {Upload} upload @param {AbortSignal} signal */
async function readPositions(upload, signal) {
  /** Only the service knows which of the columns is east. @type {Table} */
  const { columns, chosen } = await post("tables", upload, {}, signal);
  const names = chosen.map((column) => columns[column].name);
  /** @type {Table} */
  const table = await post("tables", upload, { transform: "", columns: record(names), include: "values" }, signal);
  return { names, table };
}

/** The paths of a model of movement, in the colours of their states. @param {Report} report */
export function mapCard({ model, analysis, upload }) {
  const transform = model.input?.transform;
  if (!analysis || !upload || !transform?.startsWith("movement")) return undefined;
  if (upload.query.transform === "none") return undefined; // the file holds steps and turns, and no positions
  const degrees = transform === "movement_lon_lat";
  const states = statesOf(model);
  const { box, fill } = slot("The map");
  /** @type {{names: string[], tracks: Track[]} | undefined} */
  let known;
  const draw = () =>
    fill(async (signal) => {
      if (!known) {
        const { names, table } = await readPositions({ ...upload, query: { ...upload.query, transform } }, signal);
        known = { names, tracks: tracksOf(table, analysis, degrees) };
      }
      const chosen = trackMenu.chosen() - 1;
      const tracks = known.tracks.filter(({ fixes }, at) => fixes.length && (chosen < 0 || at === chosen));
      if (!tracks.length) return [remark("This track has no positions.")];
      const colours = states.map(({ colour }) => colour);
      return [trackPlot(tracks, colours, known.names, degrees), legend(states)];
    });
  const { sequenceNames } = analysis;
  const trackMenu = sequenceChoice("Track", ["All tracks", ...(sequenceNames.length > 1 ? sequenceNames : [])], draw);
  void draw();
  const note = "Each step has its state’s colour. Drag to zoom in.";
  return card("Map", note, [box], [trackMenu.control, button("Whole map", draw)]);
}
