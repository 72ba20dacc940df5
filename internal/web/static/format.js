const NONE = "–";
const fourDigits = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 4,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

/** @param {string} text */
export const withMinus = (text) => text.replaceAll("-", "−");

/** Four significant digits, or the whole part if that has more. @param {number | null | undefined} x */
export function number(x) {
  if (x == null || !Number.isFinite(x)) return NONE;
  const extreme = x !== 0 && (Math.abs(x) < 1e-4 || Math.abs(x) >= 1e12);
  return withMinus(extreme ? x.toExponential(2) : fourDigits.format(x || 0));
}

/** @param {number | null} x */
export const tenths = (x) => number(x && Math.round(10 * x) / 10);

/** For likelihoods, whose differences matter at any size. @param {number | null} x */
export const score = (x) =>
  x == null ? NONE : withMinus(x.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 }));

/** As `number`, with more digits for a value that is far from zero for its spread. @param {number} x @param {number} spread */
export function numberBeside(x, spread) {
  const more = Math.floor(Math.log10(Math.abs(x) / spread));
  if (!(more > 0 && more < Infinity)) return number(x);
  const digits = { maximumSignificantDigits: Math.min(15, 4 + more), maximumFractionDigits: 0 };
  return withMinus(x.toLocaleString("en", { ...digits, roundingPriority: "morePrecision" }));
}

/** @param {number | null | undefined} share */
export const percent = (share) => (share == null ? NONE : `${(100 * share).toFixed(1)}%`);

/** A probability, which rounding never makes a certainty. @param {number} probability */
export const chance = (probability) => (probability > 0.999 ? "over 99.9%" : percent(probability));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Such as “a, b and c”. @param {string[]} items */
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

/** @param {string} text @param {number} length */
export const shortened = (text, length) =>
  [...text].length > length ? `${[...text].slice(0, length - 1).join("")}…` : text;

/** The service's messages are clauses. @param {string} clause */
export const sentence = (clause) =>
  clause.replace(/^([ab]ic|[a-z](?=[a-z]* ))/, (first) => first.toUpperCase()).replace(/[^.?!]$/, "$&.");

/** @param {unknown} error */
export const causeOf = (error) => sentence(error instanceof Error ? error.message : String(error));
