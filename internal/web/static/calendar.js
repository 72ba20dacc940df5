// The service gives a covariate of times in days from 1970 by the local clock, so its dates are read as UTC.
/** @import uPlot from "./uplot/uPlot.esm.js" */
import { multiples } from "./ticks.js";

const DAY = 86_400_000;
const TICK_WIDTH = 72; // pixels, enough for the longest label
const ROUNDING = 1e-6; // of a step, so that a tick at an end of the range is not lost
const MINUTES = [1, 5, 15, 30, 60, 120, 180, 360, 720];
const DAY_STEPS = [...MINUTES.map((minutes) => minutes / 1440), 1, 2, 7, 14];
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200];

/** @type {Intl.DateTimeFormatOptions} */
const CLOCK = { hour: "2-digit", minute: "2-digit" };

/** @param {number} days @param {Intl.DateTimeFormatOptions} parts */
const written = (days, parts) =>
  new Date(Math.round(days * DAY)).toLocaleString("en-GB", { ...parts, timeZone: "UTC" });

/** @param {number} days */
export const dateAndTime = (days) => written(days, { day: "numeric", month: "short", year: "numeric", ...CLOCK });

/** Round times or dates, at least so far apart. @param {number} from @param {number} to @param {number} apart */
function ticks(from, to, apart) {
  const step = DAY_STEPS.find((days) => days >= apart);
  if (step) return multiples(from - ROUNDING * step, to + ROUNDING * step, step);
  const month = (/** @type {number} */ days) => {
    const date = new Date(days * DAY);
    return 12 * (date.getUTCFullYear() - 1970) + date.getUTCMonth();
  };
  const months = MONTH_STEPS.find((count) => 30 * count >= apart) ?? 12_000;
  return multiples(month(from), month(to), months)
    .map((count) => Date.UTC(1970, count) / DAY)
    .filter((days) => days >= from);
}

/** What tells ticks apart. One period of a cycle stands for any, so it leaves out the larger parts of a date.
 * @param {number} step @param {number} span @param {boolean} cyclic @returns {Intl.DateTimeFormatOptions} */
function parts(step, span, cyclic) {
  if (span < 1.001) return CLOCK;
  if (cyclic && span < 7.001) return { weekday: "short", ...(step < 0.999 && CLOCK) };
  if (step < 0.999) return { day: "numeric", month: "short", ...CLOCK };
  if (step < 28) return { day: "numeric", month: "short" };
  if (cyclic && span < 367) return { month: "short" };
  return step < 365 ? { month: "short", year: "numeric" } : { year: "numeric" };
}

/** @param {number} span in days @param {boolean} cyclic @returns {uPlot.Axis} */
export const calendarAxis = (span, cyclic) => ({
  splits: (plot, _, from, to) => ticks(from, to, (span * TICK_WIDTH * devicePixelRatio) / plot.bbox.width),
  values: (_, splits) => splits.map((days) => written(days, parts(splits[1] - splits[0] || span, span, cyclic))),
});
