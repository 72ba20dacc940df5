// Where an axis has its ticks, and what they say, for numbers of any size and offset.
import { withMinus } from "./format.js";

/** The multiples of a step that lie in a range. @param {number} from @param {number} to @param {number} step */
export function multiples(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step || 0);
}

/** Round numbers in a range: at least two, and else as many as there is room for.
 * @param {number} from @param {number} to @param {number} room */
export function roundTicks(from, to, room) {
  const finest = 1e-14 * Math.max(Math.abs(from), Math.abs(to)); // a double has no more digits
  const least = Math.max((to - from) / Math.max(room, 5), finest);
  const power = 10 ** Math.floor(Math.log10(least));
  return multiples(from, to, power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10));
}

/** Writes ticks in one notation, with every digit that tells them apart. @param {number[]} ticks */
export function tickLabels(ticks) {
  /** @param {Intl.NumberFormatOptions["notation"]} notation */
  function written(notation) {
    const { format } = new Intl.NumberFormat("en", { notation, maximumSignificantDigits: 15 });
    return ticks.map((tick) => (tick ? withMinus(format(tick).replace("E", "e")) : "0"));
  }
  const largest = Math.max(...ticks.map(Math.abs));
  if (largest < 1e-4 || largest >= 1e15) return written("scientific");
  const compact = largest >= 1e6 && written("compact");
  return compact && compact.every((label) => label.length <= "−1.25M".length) ? compact : written("standard");
}
