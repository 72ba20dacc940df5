/** @import { Analysis, Strip } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { statesOf } from "./colours.js";
import { RowCursor } from "./cursor.js";
import { button, card, el, legend, menu } from "./dom.js";
import { partOf } from "./families.js";
import { chance, numberBeside } from "./format.js";
import { followKeys, zoomButtons } from "./gestures.js";
import { columnLabels, rowLabel, sequenceAt } from "./labels.js";
import { stripStack } from "./stack.js";
import { numberStrip, posteriorStrip, symbolStrip } from "./strips.js";
import { Zoom } from "./zoom.js";

const KEYS = "Keys: ← → go by row, Page Up and Down by segment, + − zoom, Shift with ← → moves, 0 shows all.";
const PROMPT = "Point at a row to read it.";
const HINT = matchMedia("(pointer: coarse)").matches
  ? "Pinch to zoom, and drag sideways to move."
  : `Drag to zoom in, double-click to zoom out. ${KEYS}`;
const CONTEXT = 0.5; // the rows shown on each side of a marked segment, as a share of its own

/** The series, the states' probabilities and the residuals, on one axis of rows.
 * @param {Analysis} analysis @param {Child} finder of sequences */
export function timelineOf(analysis, finder) {
  const { model, states, segments } = analysis;
  const surface = el("div", {
    className: "timeline",
    tabIndex: 0,
    role: "application",
    ariaLabel: `The series by state. ${KEYS}`,
  });
  const readout = el("p", { className: "readout" }, PROMPT);
  const spoken = el("p", { className: "unseen", ariaLive: "polite" }); // the readout, less the chatter of a mouse
  const zoom = new Zoom(states.length, () => stack.redraw());
  const cursor = new RowCursor(zoom, segments, () => {
    point(cursor.row);
    spoken.textContent = readout.textContent;
  });
  /** @type {ReturnType<typeof stripStack>} */
  let stack;
  /** @type {ReturnType<typeof rowDescriber>} */
  let describe;

  /** @param {number} row or −1 for none */
  function point(row) {
    readout.textContent = row in states ? describe(row) : PROMPT;
    stack.highlight("row-cursor", row, row + 1);
  }

  const columnMenu = menu("Column", columnLabels(model), (column) => {
    describe = rowDescriber(analysis, column);
    stack = stripStack(stripsOf(analysis, column), analysis, zoom);
    surface.replaceChildren(...stack.boxes);
    for (const area of stack.areas) {
      const rowAt = (/** @type {PointerEvent} */ event) => Math.floor(zoom.rowUnder(event, area));
      area.addEventListener("pointermove", (event) => event.pointerType !== "touch" && point(rowAt(event)));
      area.addEventListener("pointerdown", (event) => event.pointerType === "touch" && cursor.moveTo(rowAt(event)));
      area.addEventListener("pointerleave", () => point(cursor.row));
      zoom.followWheel(area);
    }
    point(cursor.row);
  });
  zoom.followTouch(surface, () => stack.areas[0]);
  const scale = (/** @type {number} */ factor) => zoom.scale(factor, cursor.anchor);
  followKeys(surface, scale, () => zoom.reset(), cursorKeys(zoom, cursor));
  surface.ondblclick = () => zoom.reset();

  const beneath = analysis.posterior.length
    ? "the probabilities and residuals"
    : "the residuals; the probabilities are too many for a browser";
  return {
    card: card(
      "Series by state",
      `Coloured by the likeliest path, above ${beneath}.`,
      [legend(statesOf(model)), readout, surface, el("p", { className: "muted" }, HINT), spoken],
      [finder, columnMenu, ...zoomButtons(scale), button("Show all", () => zoom.reset())],
    ),
    show: zoom.show.bind(zoom),
    /** Shades some rows, and shows them among their neighbours. @param {number} from @param {number} to */
    mark(from, to) {
      zoom.show(from - CONTEXT * (to - from), to + CONTEXT * (to - from));
      stack.highlight("marked", from, to);
      cursor.moveTo(from);
    },
  };
}

/** @param {Analysis} analysis @param {number} column @returns {Strip[]} */
function stripsOf(analysis, column) {
  const { model, columns, residuals, posterior } = analysis;
  const part = partOf(model, column);
  return [
    part.emission.symbols
      ? symbolStrip({ ...analysis, model: part, columns: [columns[column]] })
      : numberStrip(analysis, columns[column], columnLabels(model)[column], 220),
    ...(posterior.length ? [posteriorStrip(analysis)] : []),
    numberStrip(analysis, residuals[column], "Residual", 100),
  ];
}

/** @param {Zoom} zoom @param {RowCursor} cursor @returns {Record<string, (event: KeyboardEvent) => void>} */
const cursorKeys = (zoom, cursor) => ({
  ArrowLeft: ({ shiftKey }) => (shiftKey ? zoom.move(-0.2) : cursor.step(-1)),
  ArrowRight: ({ shiftKey }) => (shiftKey ? zoom.move(0.2) : cursor.step(1)),
  PageUp: () => cursor.jump(-1),
  PageDown: () => cursor.jump(1),
  Home: () => cursor.moveTo(0),
  End: () => cursor.moveTo(zoom.rows - 1),
});

/** @param {Analysis} analysis @param {number} column */
function rowDescriber(analysis, column) {
  const { model, columns, states, posterior, labels, starts, sequenceNames } = analysis;
  const values = columns[column];
  const { symbols } = partOf(model, column).emission;
  const first = values.find(Number.isFinite) ?? 0;
  const spread = values.reduce((farthest, value) => Math.max(farthest, Math.abs(value - first) || 0), 0);
  return (/** @type {number} */ row) =>
    [
      starts.length > 1 && sequenceNames[sequenceAt(analysis, row)],
      (labels ? "" : "Row ") + rowLabel(analysis, row),
      Number.isNaN(values[row]) ? "missing" : String(symbols?.[values[row]] ?? numberBeside(values[row], spread)),
      statesOf(model)[states[row]].label + (posterior.length ? `, ${chance(posterior[states[row]][row])} likely` : ""),
    ]
      .filter(Boolean)
      .join("  ·  ");
}
