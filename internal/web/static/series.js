// The views of a decoded file, which follow one another: the plot, the lists, and the menu of sequences.
/** @import { Analysis, Segment } from "./types.js" */
import { button, card, el } from "./dom.js";
import { sequenceFinder } from "./finder.js";
import { counted } from "./format.js";
import { latestState, latestStatesCard, segmentTable } from "./segments.js";
import { timelineOf } from "./timeline.js";

/** @param {Analysis} analysis */
export function seriesViews(analysis) {
  const { segments, starts, states, sequenceNames } = analysis;
  const prompt = `Find among ${counted(starts.length, "sequence")}`;
  const finder = starts.length > 1 && sequenceFinder("Find a sequence", prompt, sequenceNames, showSequence);
  const timeline = timelineOf(analysis, finder);
  const latest = el("div", { className: "latest" });
  const list = el("div");
  const endings = starts.length > 1 && latestStatesCard(analysis, showSegment);
  const toEndings = endings && button("See each", () => endings.scrollIntoView(), { className: "quiet" });

  /** @param {Segment} segment */
  function showSegment({ from, to }) {
    timeline.mark(from, to);
    timeline.card.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} sequence or −1 for all */
  function showSequence(sequence) {
    if (sequence < 0) timeline.show(0, states.length);
    else timeline.show(starts[sequence], starts[sequence + 1] ?? states.length);
    describe(sequence < 0 ? segments : segments.filter((segment) => segment.sequence === sequence));
  }

  /** @param {Segment[]} chosen */
  function describe(chosen) {
    latest.replaceChildren(...latestState(analysis, chosen, toEndings));
    list.replaceChildren(segmentTable(analysis, chosen, showSegment));
  }

  describe(segments);
  const segmentsCard = card("Segments", "Each stay in a state, in time order. Choose one to see it on the plot.", [
    list,
  ]);
  return { latest, plot: timeline.card, lists: el("div", { className: "tables" }, endings, segmentsCard) };
}
