// The decoded path in words: its segments, and the state in which each sequence ends.
/** @import { Analysis, Segment } from "./types.js" */
import { statesOf } from "./colours.js";
import { means } from "./decimate.js";
import { card, el, swatch } from "./dom.js";
import { chance, counted, number } from "./format.js";
import { rowLabel } from "./labels.js";
import { pagedTable } from "./paged.js";

const MAX_NAMED = 4; // sequences, or else states, in the words above the plot: more would push it out of view

/** @param {Analysis} analysis @param {number} state */
function stateChip({ model }, state) {
  const { colour, label } = statesOf(model)[state];
  return swatch(colour, label);
}

/** A state's mean probability over some rows. States that share a name count as one, as they do in a segment.
 * @param {Analysis} analysis @param {number} state @param {number} from @param {number} to */
function probability({ model, posterior }, state, from, to) {
  const states = statesOf(model);
  const namesakes = posterior.filter((_, other) => states[other].label === states[state].label);
  return namesakes.reduce((sum, probabilities) => sum + means(probabilities, [from, to])[0], 0);
}

/** @param {Analysis} analysis @param {Segment} segment */
const finalProbability = (analysis, { state, to }) => probability(analysis, state, to - 1, to);

/** The last segment of each sequence. @param {Segment[]} segments */
const lastSegments = (segments) => segments.filter(({ sequence }, at) => segments[at + 1]?.sequence !== sequence);

/** @param {Analysis} analysis @param {Segment} last */
function endingOfOne(analysis, last) {
  const when = (/** @type {number} */ row) => (analysis.labels ? "" : "row ") + rowLabel(analysis, row);
  const name = analysis.sequenceNames[last.sequence];
  const noun = /^\d+$/.test(name) ? "sequence " : ""; // a bare number would read as a state
  const whose = analysis.starts.length > 1 ? ` of ${noun}${name}` : "";
  const sure = analysis.posterior.length ? ` It is ${chance(finalProbability(analysis, last))} likely` : " It holds";
  return [
    `The latest state${whose} is `,
    el("strong", {}, stateChip(analysis, last.state)),
    `, since ${when(last.from)} (${counted(last.to - last.from, "row")}).${sure} as of ${when(last.to - 1)}.`,
  ];
}

/** @param {Analysis} analysis @param {Segment[]} lasts */
function endingOfMany(analysis, lasts) {
  const counts = analysis.model.transition
    .map((_, state) => ({ state, count: lasts.filter((last) => last.state === state).length }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
  const others = counts.splice(MAX_NAMED).reduce((sum, { count }) => sum + count, 0);
  return [
    "The latest state is ",
    ...counts.flatMap(({ state, count }, at) => [
      at ? ", " : "",
      el("strong", {}, stateChip(analysis, state)),
      ` in ${at ? number(count) : counted(count, "sequence")}`,
    ]),
    others ? `, and another in ${number(others)}. ` : ". ",
  ];
}

/** Says how some segments' sequences end.
 * @param {Analysis} analysis @param {Segment[]} segments @param {HTMLElement | false} more leads to each sequence's ending */
export function latestState(analysis, segments, more) {
  const lasts = lastSegments(segments);
  if (!lasts.length) return [el("p", {}, "Nothing was observed, so there is no latest state.")];
  if (lasts.length > MAX_NAMED) return [el("p", {}, ...endingOfMany(analysis, lasts), more)];
  return lasts.map((last) => el("p", {}, ...endingOfOne(analysis, last)));
}

/** @param {Analysis} analysis @param {(segment: Segment) => void} choose */
export function latestStatesCard(analysis, choose) {
  const table = pagedTable(
    lastSegments(analysis.segments),
    {
      Sequence: ({ sequence }) => analysis.sequenceNames[sequence],
      State: ({ state }) => stateChip(analysis, state),
      Since: ({ from }) => rowLabel(analysis, from),
      "As of": ({ to }) => rowLabel(analysis, to - 1),
      Probability: analysis.posterior.length > 0 && ((last) => chance(finalProbability(analysis, last))),
    },
    choose,
  );
  return card("Latest states", "The state in which each sequence ends, and how likely it is there.", [table]);
}

/** @param {Analysis} analysis @param {Segment[]} segments @param {(segment: Segment) => void} choose */
export const segmentTable = (analysis, segments, choose) =>
  pagedTable(
    segments,
    {
      Sequence: analysis.starts.length > 1 && (({ sequence }) => analysis.sequenceNames[sequence]),
      State: ({ state }) => stateChip(analysis, state),
      From: ({ from }) => rowLabel(analysis, from),
      To: ({ to }) => rowLabel(analysis, to - 1),
      Rows: ({ from, to }) => number(to - from),
      "Mean probability":
        analysis.posterior.length > 0 && (({ state, from, to }) => chance(probability(analysis, state, from, to))),
    },
    choose,
  );
