/** @import { Analysis, Report, Table, Upload } from "./types.js" */
import { post } from "./api.js";
import { statesOf } from "./colours.js";
import { button, card, legend } from "./dom.js";
import { sequenceChoice } from "./finder.js";
import { zoomButtons } from "./gestures.js";
import { trackPlot } from "./map-plot.js";
import { record } from "./query.js";
import { remark, slot } from "./slot.js";

/** A position, the state of the step that leaves it, and whether the next position is one step later in time.
 * @typedef {{east: number, north: number, state: number, joined: boolean}} Fix */
/** @typedef {{name: string, fixes: Fix[]}} Track */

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
  /** @type {ReturnType<typeof trackPlot> | undefined} */
  let map;
  const draw = () =>
    fill(async (signal) => {
      if (!known) {
        const { names, table } = await readPositions({ ...upload, query: { ...upload.query, transform } }, signal);
        known = { names, tracks: tracksOf(table, analysis, degrees) };
      }
      const chosen = trackMenu.chosen() - 1;
      const tracks = known.tracks.filter(({ fixes }, at) => fixes.length && (chosen < 0 || at === chosen));
      map = undefined;
      if (!tracks.length) return [remark("This track has no positions.")];
      const colours = states.map(({ colour }) => colour);
      map = trackPlot(tracks, colours, known.names, degrees);
      return [map.box, legend(states)];
    });
  const { sequenceNames } = analysis;
  const trackMenu = sequenceChoice("Track", ["All tracks", ...(sequenceNames.length > 1 ? sequenceNames : [])], draw);
  void draw();
  const note = "Each step has its state’s colour. Drag or pinch to zoom in.";
  return card(
    "Map",
    note,
    [box],
    [trackMenu.control, ...zoomButtons((factor) => map?.scale(factor)), button("Whole map", draw)],
  );
}
