// Draws the timeline's strips one above another. uPlot gives the axes and the selection, and each strip paints
// between them. Row r spans r to r + 1.
/** @import { Analysis, Brush, Strip } from "./types.js" */
/** @import { Zoom } from "./zoom.js" */
import { axis, growingGutter, horizontal, mount, textWidth, WHOLE_STEPS } from "./chart.js";
import { INK, MUTED } from "./colours.js";
import { bucketEdges } from "./decimate.js";
import { el } from "./dom.js";
import { shortened } from "./format.js";
import { rowLabel, sequenceAt } from "./labels.js";
import { multiples } from "./ticks.js";

const HIGHLIGHTS = /** @type {const} */ (["marked", "row-cursor"]);
const NAMES_HEIGHT = 18;

/** @param {Strip[]} strips the first has the rows' labels and the sequences' names @param {Analysis} analysis @param {Zoom} zoom */
export function stripStack(strips, analysis, zoom) {
  const spans = { marked: [0, 0], "row-cursor": [0, 0] };
  const gutter = growingGutter(redraw); // shared, so that the strips' rows line up
  const plots = strips.map((strip, at) => stripPlot(strip, at === 0, analysis, zoom, gutter));
  const shades = plots.flatMap(({ area }) =>
    HIGHLIGHTS.map((kind) => ({ kind, element: area.appendChild(el("div", { className: kind, hidden: true })) })),
  );

  function placeHighlights() {
    for (const { kind, element } of shades) {
      const [left, right] = spans[kind].map((row) => Math.max(0, Math.min(1, zoom.shareAt(row))));
      element.hidden = left === right;
      Object.assign(element.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
    }
  }

  function redraw() {
    for (const plot of plots) plot.redraw();
    placeHighlights();
  }

  return {
    boxes: plots.map(({ box }) => box),
    areas: plots.map(({ area }) => area),
    redraw,
    /** @param {(typeof HIGHLIGHTS)[number]} kind @param {number} from @param {number} to */
    highlight(kind, from, to) {
      spans[kind] = [from, to];
      placeHighlights();
    },
  };
}

/** Ticks fall on round rows of the first sequence in view. @param {Analysis} analysis @param {boolean} show */
const rowAxis = (analysis, show) =>
  horizontal(
    axis({
      show,
      space: analysis.labels ? 100 : 70,
      incrs: WHOLE_STEPS,
      grid: { show: false },
      splits(_, __, from, to, step) {
        const start = analysis.starts[sequenceAt(analysis, from)];
        return multiples(from - start, to - 1 - start, step).map((row) => start + row + 0.5);
      },
      values: (_, splits) => splits.map((at) => shortened(rowLabel(analysis, at - 0.5), 25)),
    }),
  );

/** @param {Strip} strip @param {boolean} first @param {Analysis} analysis @param {Zoom} zoom
 * @param {ReturnType<typeof growingGutter>} gutter */
function stripPlot(strip, first, analysis, zoom, gutter) {
  const named = first && analysis.starts.length > 1;
  let drawnWidth = 0;
  let drawnGutter = 0;
  let edges = [0, 1];
  let view = strip.view(edges);
  const { box, plot } = mount(
    {
      height: strip.height + (first ? 26 : 0),
      padding: [named ? NAMES_HEIGHT : 8, 12, first ? 0 : 8, 0],
      series: [{}, {}],
      scales: { x: { time: false, range: () => [zoom.from, zoom.to] }, y: { range: () => view.range } },
      cursor: {
        x: false,
        y: false,
        points: { show: false },
        drag: { setScale: false },
        bind: { dblclick: () => null },
      },
      axes: [rowAxis(analysis, first), axis({ size: gutter.fit, ...strip.axis })],
      hooks: {
        draw: [
          (plot) => paint(plot, edges, view.paint, analysis.starts),
          (plot) => named && paintNames(plot, analysis, zoom),
        ],
        setSize: [(plot) => plot.bbox.width !== drawnWidth && queueMicrotask(redraw)],
        setSelect: [
          (plot) => {
            const { left, width } = plot.select;
            if (width > 3) zoom.show(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
            plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          },
        ],
      },
    },
    [
      [0, 1],
      [null, null],
    ],
  );

  function redraw() {
    drawnWidth = plot.bbox.width;
    edges = bucketEdges(zoom.from, zoom.to, Math.max(1, drawnWidth));
    view = strip.view(edges);
    plot.batch(() => {
      plot.setData(plot.data); // which asks the scales again
      if (drawnGutter !== gutter.width) plot.redraw(false, true); // and this the axes' sizes, which is slow
      drawnGutter = gutter.width;
    });
  }
  return { box, area: plot.over, redraw };
}

/** Writes each sequence's name above it, where there is room for it or for a good part of it.
 * @param {import("uplot")} plot @param {Analysis} analysis @param {Zoom} zoom */
function paintNames(plot, analysis, { from, to }) {
  const LEAST_LETTERS = 12;
  const { starts, sequenceNames } = analysis;
  const { ctx: context, bbox } = plot;
  context.save();
  Object.assign(context, { fillStyle: INK, textAlign: "left", textBaseline: "bottom" }); // in the axes' font
  for (let sequence = sequenceAt(analysis, from); starts[sequence] < to; sequence++) {
    const left = plot.valToPos(Math.max(from, starts[sequence]), "x");
    const room = plot.valToPos(Math.min(to, starts[sequence + 1] ?? to), "x") - left - 6;
    if (room <= 0) continue;
    const name = [60, 30, LEAST_LETTERS]
      .map((letters) => shortened(sequenceNames[sequence], letters))
      .find((text) => textWidth(text) <= room);
    if (name) context.fillText(name, bbox.left + (left + 2) * devicePixelRatio, bbox.top - 3 * devicePixelRatio);
  }
  context.restore();
}

/** @param {import("uplot")} plot @param {number[]} edges @param {(brush: Brush) => void} content @param {number[]} starts */
function paint(plot, edges, content, starts) {
  const { ctx: context, bbox } = plot;
  const x = (/** @type {number} */ row) => plot.valToPos(row, "x", true);
  const y = (/** @type {number} */ value) => plot.valToPos(value, "y", true);
  const lefts = edges.map((edge) => Math.round(x(edge))); // whole pixels, or gaps would show
  context.save();
  context.beginPath();
  context.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  context.clip();
  content({
    context,
    x,
    y,
    unit: devicePixelRatio,
    box(colour, bucket, low, high, thinnest = 0) {
      const height = Math.max(y(low) - y(high), thinnest);
      context.fillStyle = colour;
      context.fillRect(lefts[bucket], (y(low) + y(high) - height) / 2, lefts[bucket + 1] - lefts[bucket], height);
    },
  });
  const boundaries = starts.filter((start) => edges[0] < start && start < edges[edges.length - 1]);
  context.fillStyle = MUTED;
  if (boundaries.length < bbox.width / 8)
    boundaries.forEach((start) => context.fillRect(Math.round(x(start)), bbox.top, 1, bbox.height));
  context.restore();
}
