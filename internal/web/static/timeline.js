/** @import { Analysis, Brush, Strip } from "./types.js" */
import { axis, mount, WHOLE_STEPS } from "./chart.js";
import { MUTED, statesOf } from "./colours.js";
import { bucketEdges } from "./decimate.js";
import { button, card, el, legend, menu } from "./dom.js";
import { partOf } from "./families.js";
import { number, percent, shortened } from "./format.js";
import { columnLabels } from "./labels.js";
import { numberStrip, posteriorStrip, symbolStrip } from "./strips.js";
import { Zoom } from "./zoom.js";

const HINT = "Drag to zoom in, and double-click to zoom out. Keys: + and − zoom, ← and → move, 0 shows all.";

/** The series, the states' probabilities and the residuals, on one axis of rows. @param {Analysis} analysis */
export function timelineCard(analysis) {
  const { model, columns, residuals, states } = analysis;
  const names = columnLabels(model);
  const stack = el("div", {
    className: "timeline",
    tabIndex: 0,
    role: "application",
    ariaLabel: `The series by state. ${HINT}`,
  });
  const readout = el("p", { className: "readout muted" }, HINT);
  /** @type {ReturnType<typeof stripPlot>[]} */
  let plots = [];
  const zoom = new Zoom(states.length, stack, () => plots.forEach((plot) => plot.redraw()));

  const columnMenu = menu("Column", names, (column) => {
    const part = partOf(model, column);
    const strips = [
      part.emission.symbols
        ? symbolStrip({ ...analysis, model: part, columns: [columns[column]] })
        : numberStrip(analysis, columns[column], names[column], 240),
      ...(analysis.posterior.length ? [posteriorStrip(analysis)] : []),
      numberStrip(analysis, residuals[column], "Residual", 120),
    ];
    const point = (/** @type {number} */ row) =>
      (readout.textContent = row in states ? describe(analysis, column, row) : HINT);
    plots = strips.map((strip) => stripPlot(strip, strip === strips.at(-1), analysis, zoom, point));
    stack.replaceChildren(...plots.map(({ box }) => box));
  });

  const beneath = analysis.posterior.length
    ? "each state’s probability, and the residuals"
    : "the residuals; the probabilities are too many for a browser";
  return card(
    "Series by state",
    `Coloured by the likeliest path. Beneath are ${beneath}.`,
    [legend(statesOf(model)), stack, readout],
    [
      columnMenu,
      button("+", () => zoom.scale(0.5), { ariaLabel: "Zoom in" }),
      button("−", () => zoom.scale(2), { ariaLabel: "Zoom out" }),
      button("Show all", () => zoom.reset()),
    ],
  );
}

/** @param {Analysis} analysis @param {number} column @param {number} row */
function describe({ model, columns, states, posterior, labels, starts, sequenceNames }, column, row) {
  const value = columns[column][row];
  const sequence = starts.findLastIndex((start) => start <= row);
  return [
    starts.length > 1 && sequenceNames[sequence],
    labels?.[row] ?? `Row ${number(row - starts[sequence])}`,
    Number.isNaN(value) ? "missing" : String(partOf(model, column).emission.symbols?.[value] ?? number(value)),
    statesOf(model)[states[row]].label + (posterior.length ? `, ${percent(posterior[states[row]][row])} likely` : ""),
  ]
    .filter(Boolean)
    .join("  ·  ");
}

/**
 * uPlot gives the axes, the cursor and the selection; the strip paints between them. Row r spans r to r + 1.
 * @param {Strip} strip @param {boolean} last @param {Analysis} analysis @param {Zoom} zoom @param {(row: number) => void} point
 */
function stripPlot(strip, last, { labels, starts }, zoom, point) {
  let edges = [0, 1];
  let view = strip.view(edges);
  const { box, plot } = mount(
    {
      height: strip.height + (last ? 26 : 0),
      padding: [8, 20, last ? 0 : 8, 0],
      series: [{}, {}],
      scales: { x: { time: false, range: () => [zoom.from, zoom.to] }, y: { range: () => view.range } },
      cursor: { y: false, points: { show: false }, drag: { setScale: false }, bind: { dblclick: () => null } },
      axes: [
        axis({
          show: last,
          space: labels ? 100 : 80,
          incrs: WHOLE_STEPS,
          grid: { show: false },
          splits: (_, __, from, to, step) =>
            Array.from(
              { length: Math.ceil(to / step) - Math.ceil(from / step) },
              (_, i) => (Math.ceil(from / step) + i) * step + 0.5,
            ),
          values: (_, splits) => splits.map((at) => shortened(labels?.[at - 0.5] ?? number(at - 0.5), 16)),
        }),
        axis({ size: 58, ...strip.axis }),
      ],
      hooks: {
        draw: [(plot) => paint(plot, edges, view.paint, starts)],
        setSize: [() => queueMicrotask(redraw)],
        setCursor: [
          (plot) => point(Number(plot.cursor.left) < 0 ? -1 : Math.floor(plot.posToVal(Number(plot.cursor.left), "x"))),
        ],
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
  zoom.followWheel(plot.over);

  function redraw() {
    edges = bucketEdges(zoom.from, zoom.to, Math.max(1, plot.bbox.width));
    view = strip.view(edges);
    plot.batch(() => plot.setData(plot.data)); // which asks the scales again, and draws at once
  }
  return { box, redraw };
}

/** @param {import("uplot")} plot @param {number[]} edges @param {(brush: Brush) => void} content @param {number[]} starts */
function paint(plot, edges, content, starts) {
  const { ctx: context, bbox } = plot;
  const x = (/** @type {number} */ row) => plot.valToPos(row, "x", true);
  const y = (/** @type {number} */ value) => plot.valToPos(value, "y", true);
  const lefts = edges.map((edge) => Math.round(x(edge))); // whole pixels, or seams would show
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
  const seams = starts.filter((start) => edges[0] < start && start < edges[edges.length - 1]);
  context.fillStyle = MUTED;
  if (seams.length < bbox.width / 8)
    seams.forEach((start) => context.fillRect(Math.round(x(start)), bbox.top, 1, bbox.height));
  context.restore();
}
