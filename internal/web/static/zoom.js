const FEWEST_ROWS = 10;

/** The rows in view, from `from` up to `to`, and the gestures that change them. */
export class Zoom {
  from = 0;
  #frame = 0;

  /** @param {number} rows @param {HTMLElement} surface takes the keys @param {() => void} redraw */
  constructor(rows, surface, redraw) {
    this.rows = this.to = rows;
    this.redraw = redraw;
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      "+": () => this.scale(0.5),
      "=": () => this.scale(0.5),
      "-": () => this.scale(2),
      0: () => this.reset(),
      ArrowLeft: () => this.move(-0.2),
      ArrowRight: () => this.move(0.2),
    };
    surface.ondblclick = () => this.reset();
    surface.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]?.();
    };
  }

  /** A pinch or Ctrl with the wheel zooms, and a sideways scroll moves. The plain wheel is left to the page.
   * @param {HTMLElement} area */
  followWheel(area) {
    area.addEventListener(
      "wheel",
      (event) => {
        if (event.ctrlKey)
          this.scale(2 ** Math.max(-0.5, Math.min(0.5, event.deltaY / 50)), event.offsetX / area.clientWidth);
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.move(event.deltaX / area.clientWidth);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
  }

  /** Redraws at most once a frame. @param {number} from @param {number} to */
  show(from, to) {
    const span = Math.min(this.rows, Math.max(FEWEST_ROWS, Math.round(to - from)));
    this.from = Math.max(0, Math.min(this.rows - span, Math.round((from + to - span) / 2)));
    this.to = this.from + span;
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(this.redraw);
  }

  reset() {
    this.show(0, this.rows);
  }

  /** @param {number} factor @param {number} anchor the share of the way across that stays in place */
  scale(factor, anchor = 0.5) {
    const growth = Math.max(factor - 1, FEWEST_ROWS / (this.to - this.from) - 1) * (this.to - this.from);
    this.show(this.from - growth * anchor, this.to + growth * (1 - anchor));
  }

  /** @param {number} share of the view's width */
  move(share) {
    const rows = share * (this.to - this.from);
    this.show(this.from + rows, this.to + rows);
  }
}
