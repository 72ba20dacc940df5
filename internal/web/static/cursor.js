/** @import { Segment } from "./types.js" */
/** @import { Zoom } from "./zoom.js" */

/** The row that the keys or a finger have chosen, which stays in view as it moves. */
export class RowCursor {
  /** Or −1, before any is chosen. */
  row = -1;

  /** @param {Zoom} zoom @param {Segment[]} segments @param {() => void} moved */
  constructor(zoom, segments, moved) {
    this.zoom = zoom;
    this.segments = segments;
    this.moved = moved;
  }

  get inView() {
    return this.zoom.from <= this.row && this.row < this.zoom.to;
  }

  /** The share of the way across the view on which to zoom. */
  get anchor() {
    return this.inView ? this.zoom.shareAt(this.row + 0.5) : 0.5;
  }

  /** @param {number} row */
  moveTo(row) {
    const { from, to, rows } = this.zoom;
    this.row = Math.max(0, Math.min(rows - 1, row));
    const shift = this.row - (from + to) / 2;
    if (!this.inView) this.zoom.show(from + shift, to + shift);
    this.moved();
  }

  /** A cursor that is out of view comes to the view's edge. @param {1 | -1} direction */
  step(direction) {
    const edge = direction > 0 ? this.zoom.from : this.zoom.to - 1;
    this.moveTo(this.inView ? this.row + direction : edge);
  }

  /** Goes to the nearest start of a segment. @param {1 | -1} direction */
  jump(direction) {
    const row = this.inView ? this.row : this.zoom.from;
    const segment =
      direction > 0 ? this.segments.find(({ from }) => from > row) : this.segments.findLast(({ from }) => from < row);
    this.moveTo(segment?.from ?? row);
  }
}
