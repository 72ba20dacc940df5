// The list of stored models.
/** @import { StoredModel } from "./types.js" */
import { addressOf } from "./address.js";
import { get, Refusal, retry } from "./api.js";
import { describeModel, descriptionParts } from "./description.js";
import { byId, el } from "./dom.js";
import { causeOf, shortened } from "./format.js";
import { target } from "./query.js";
import { change, state, watch } from "./state.js";

const PAGE = 10;
// The service filters only by a whole name or tag, so the page searches this many entries at a time itself.
const SEARCHED = 1000;
// A tag takes 200 bytes, and a character up to four.
const MAX_TAG_CHARACTERS = 50;

const filter = byId("filter", HTMLInputElement);
const more = byId("more-models", HTMLButtonElement);
const note = byId("no-models", HTMLElement);
const when = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});
let listing = new AbortController();

/** The tag that tells which file a model came from. @param {File} file */
export const tagOf = ({ name }) => shortened(name.replace(/\p{Cc}/gu, " "), MAX_TAG_CHARACTERS);

/** @param {StoredModel} stored */
export const versionedName = ({ name = "", version = 1 }) => (version > 1 ? `${name} (version ${version})` : name);

/** @param {StoredModel} stored */
export const originOf = ({ job_id, parent_id }) => (job_id ? "Fitted" : parent_id ? "Updated" : "Imported");

/** @param {string} dateTime */
export const timeOf = (dateTime) => el("time", { className: "muted", dateTime }, when.format(new Date(dateTime)));

/** Fills a list, but leaves one that is unchanged alone, so that it keeps the focus and a click under way.
 * @param {HTMLElement} list @param {HTMLElement[]} entries */
export function showEntries(list, entries) {
  const unchanged =
    list.childElementCount === entries.length && entries.every((li, at) => li.isEqualNode(list.children[at]));
  if (!unchanged) list.replaceChildren(...entries);
}

/** @param {StoredModel} stored */
function entry(stored) {
  const { id, name, tags = [], job_id, created_at } = stored;
  const { title, options, data } = descriptionParts(stored);
  const details = [name && title, options, data, !job_id && originOf(stored).toLowerCase(), tags.join(", ")];
  const open = state.route.view === "model" && state.opened?.id === id;
  const link = el(
    "a",
    { href: addressOf({ view: "model", id }), ariaCurrent: String(open) },
    el("span", {}, versionedName(stored) || title),
    timeOf(created_at),
    el("small", {}, details.filter(Boolean).join(" · ")),
  );
  return el("li", {}, link);
}

/** @param {StoredModel} stored @param {string[]} words in lower case */
function matches(stored, words) {
  const text = [stored.name, describeModel(stored), originOf(stored), stored.tags].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

/** Lists the newest models that match the filter, or adds older ones. Resolves to whether it could. */
export async function listModels(older = false) {
  listing.abort();
  const { signal } = (listing = new AbortController());
  const words = filter.value.toLowerCase().match(/\S+/g) ?? [];
  const { models: kept, cursor = "" } = older ? state.stored : { models: [] };
  /** @param {unknown} error */
  function explain(error) {
    const lacksKey = error instanceof Refusal && error.status === 401;
    const note = lacksKey ? "Enter your key to see its models." : causeOf(error);
    change({ stored: { models: [], note } });
  }
  try {
    const path = target("models", { limit: String(words.length ? SEARCHED : PAGE), cursor });
    /** @type {{models: StoredModel[], next_cursor?: string}} */
    const page = await retry(() => get(path, signal), explain, signal);
    const models = [...kept, ...page.models.filter((stored) => matches(stored, words))];
    const none = words.length ? "None matches." : "None yet. Each fit stores its model.";
    change({ stored: { models, cursor: page.next_cursor, note: models.length ? "" : none } });
    return true;
  } catch (error) {
    if (!signal.aborted) explain(error);
    return false;
  }
}

watch(["stored", "opened", "route"], () => {
  showEntries(byId("models", HTMLElement), state.stored.models.map(entry));
  note.textContent = state.stored.note ?? "";
  note.hidden = !state.stored.note;
  more.hidden = !state.stored.cursor;
  filter.hidden = !filter.value && document.activeElement !== filter && state.stored.models.length < 2;
});
filter.oninput = () => listModels();
more.onclick = () => listModels(true);
