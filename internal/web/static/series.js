// The views of a decoded file, which follow one another: the plot, the lists, and the menu of sequences.
/** @import { Analysis, Segment } from "./types.js" */
import { button, card, el } from "./dom.js";
import { counted } from "./format.js";
import { latestState, latestStatesCard, segmentTable } from "./segments.js";
import { timelineOf } from "./timeline.js";

const MAX_SUGGESTIONS = 50; // a browser's menu of thousands is slow to open, and no help

/** @param {Analysis} analysis */
export function seriesViews(analysis) {
  const { segments, starts, states, sequenceNames } = analysis;
  const finder = starts.length > 1 && sequenceFinder(sequenceNames, showSequence);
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

/** A menu that narrows to the names that hold what is typed. Enter takes the first of them.
 * @param {string[]} names @param {(sequence: number) => void} choose is given −1 when the menu is emptied */
function sequenceFinder(names, choose) {
  const lowered = names.map((name) => name.toLowerCase());
  const suggestions = el("datalist", { id: "sequence-names" });
  const input = el("input", {
    type: "search",
    ariaLabel: "Find a sequence",
    placeholder: `Find among ${counted(names.length, "sequence")}`,
    onfocus: () => input.select(),
    oninput() {
      input.setCustomValidity("");
      suggest();
      if (!input.value) choose(-1);
      else if (names.includes(input.value)) choose(names.indexOf(input.value));
    },
    onkeydown({ key }) {
      if (key !== "Enter" || !input.value || names.includes(input.value)) return;
      const [first] = matches();
      input.setCustomValidity(first === undefined ? "No sequence has such a name." : "");
      if (!input.reportValidity()) return;
      input.value = names[first];
      choose(first);
    },
  });

  function matches() {
    const text = input.value.trim().toLowerCase();
    return [...names.keys()].filter((at) => lowered[at].includes(text)).slice(0, MAX_SUGGESTIONS);
  }

  function suggest() {
    suggestions.replaceChildren(...matches().map((at) => el("option", { value: names[at] })));
  }

  input.setAttribute("list", suggestions.id);
  suggest();
  return el("span", {}, input, suggestions);
}
