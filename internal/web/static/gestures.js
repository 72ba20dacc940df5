// The fingers, keys and buttons by which a plot is zoomed and moved.
import { button } from "./dom.js";

/** The point between the fingers. @typedef {{clientX: number, clientY: number}} Middle */

/**
 * Follows one finger or two. The style sheet leaves vertical swipes of one finger to the page.
 * @param {HTMLElement} surface
 * @param {(start: Middle) => (now: Middle, factor: number) => void} grip is called when a finger lands or leaves, and
 *   gives what to do as they move. The factor is below 1 if they have spread.
 */
export function followFingers(surface, grip) {
  /** @type {Map<number, PointerEvent>} */
  const fingers = new Map();
  let move = () => {};

  function measure() {
    const [a, b = a] = fingers.values();
    const distance = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
    return { clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2, distance };
  }

  /** @param {PointerEvent} event */
  function regrip(event) {
    if (event.pointerType !== "touch") return;
    if (event.type === "pointerdown") fingers.set(event.pointerId, event);
    else fingers.delete(event.pointerId);
    if (!fingers.size) return;
    const start = measure();
    const follow = grip(start);
    move = () => {
      const now = measure();
      follow(now, start.distance / now.distance);
    };
  }
  surface.onpointerdown = regrip;
  surface.onpointerup = regrip;
  surface.onpointercancel = regrip;
  surface.onpointermove = (event) => {
    if (!fingers.has(event.pointerId)) return;
    fingers.set(event.pointerId, event);
    move();
  };
}

/**
 * + and − zoom, and 0 shows everything.
 * @param {HTMLElement} surface @param {(factor: number) => void} scale @param {() => void} reset
 * @param {Record<string, (event: KeyboardEvent) => void>} others the plot's own keys
 */
export function followKeys(surface, scale, reset, others) {
  /** @type {Record<string, ((event: KeyboardEvent) => void) | undefined>} */
  const keys = { "+": () => scale(0.5), "=": () => scale(0.5), "-": () => scale(2), 0: reset, ...others };
  surface.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]?.(event);
  };
}

/** @param {(factor: number) => void} scale */
export const zoomButtons = (scale) => [
  button("+", () => scale(0.5), { ariaLabel: "Zoom in" }),
  button("−", () => scale(2), { ariaLabel: "Zoom out" }),
];
