// The service's messages in the form's words, with a button for each remedy that the form can follow.
/** @import { Mention } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { button, el } from "./dom.js";
import { FAMILIES } from "./families.js";
import { controls, labelOf, ordinal } from "./form.js";
import { sentence } from "./format.js";
import { items } from "./query.js";
import { fileFields, modelFields, settingsFor } from "./settings.js";
import { state } from "./state.js";
import { choices } from "./variants.js";

/** @typedef {(fields: Record<string, string>) => unknown} Follow sets fields of the form, and tries again */

const MAX_FAMILIES_LISTED = 4;

/** The fields that no one control holds. @type {Record<string, string>} */
const LABELS = {
  columns: "Columns to fit",
  column_types: "Columns’ families",
  state_range: "States",
  n_hidden_states: "States",
  include: "Error bars",
};

/** @param {string} field */
function optionsOf(field) {
  const control = controls.get(field);
  return control instanceof HTMLSelectElement ? [...control.options] : undefined;
}

/** The families of a few columns in order, or of many by their numbers. @param {string[]} families */
function familyWords(families) {
  const titles = families.map((family) => FAMILIES[family]?.title ?? family);
  if (titles.length <= MAX_FAMILIES_LISTED) return titles.join(", ");
  return [...new Set(titles)].map((title) => `${titles.filter((own) => own === title).length} ${title}`).join(", ");
}

/** @param {string} field @param {string} value */
function valueWords(field, value) {
  const list = items(value);
  if (field === "include") return list.includes("uncertainty") ? "on" : "off";
  if (field === "state_range") return `${list[0]} to ${list.at(-1)}`;
  if (field === "emission_type" || field === "column_types") return familyWords(list);
  return optionsOf(field)?.find((option) => option.value === value)?.text ?? list.join(", ");
}

/** It is empty for a field that only the API has. @param {Mention} mention */
function mentionWords({ field, value }) {
  const control = controls.get(field);
  const label = LABELS[field] ?? (control ? labelOf(control) : "");
  return label && value ? `${label}: ${valueWords(field, value)}` : label;
}

/** Whether the form can send these fields. @param {Record<string, string>} fields */
function canFollow(fields) {
  const now = choices(state);
  const then = choices({ ...state, settings: { ...state.settings, ...settingsFor(fields, now) } });
  const sent = { ...fileFields(then), ...modelFields(then) };
  return Object.entries(fields).every(
    ([field, value]) =>
      field in sent &&
      items(value).every((item) => items(sent[field]).includes(item)) &&
      (optionsOf(field)?.some((option) => option.value === value) ?? true),
  );
}

const QUOTED = String.raw`"(?:\\.|[^"\\])*"`;
const TOKEN = new RegExp(
  [
    QUOTED, // the user's own text
    String.raw`column \d+ \((?<header>${QUOTED})\)`,
    String.raw`(?<noun>columns?) (?<places>\d+(?:(?:, | and )\d+)*)`,
    String.raw`(?<forPrograms>; [^;"]*(?:JSON|\B/[a-z])[^;"]*)`,
    String.raw`\w+`,
  ].join("|"),
  "g",
);

/** Family names that are ordinary words too. */
const PLAIN_WORDS = ["mixed", "discrete"];

/** Rewords what lies between mentions. @param {string} text */
const plainWords = (text) =>
  text.replace(TOKEN, (token, header, noun, places, forPrograms) => {
    if (header) return `column ${header}`;
    if (places) return `the ${places.replace(/\d+/g, ordinal)} ${noun}`;
    if (forPrograms) return "";
    if (token === "send") return "use";
    if (Object.hasOwn(FAMILIES, token) && !PLAIN_WORDS.includes(token)) return FAMILIES[token].title;
    return /^\w+_\w+$/.test(token) ? valueWords("transform", token) : token;
  });

/**
 * A message as a sentence in the form's words.
 * @param {string} message @param {Mention[]} [mentions] @param {Follow} [follow] @param {(text: string) => string} [rename]
 */
export function reworded(message, mentions = [], follow = undefined, rename = (text) => text) {
  const characters = [...message];
  /** @param {number} from @param {number} [to] */
  const slice = (from, to) => characters.slice(from, to).join("");
  /** @type {Child[]} */
  const parts = [];
  let copied = 0;
  for (const mention of mentions) {
    const { start, end, remedy } = mention;
    if (start < copied) continue;
    if (start === 0 && /^(observations|sequences): /.test(message)) {
      copied = end + ": ".length; // the file is all the data that the page has
      continue;
    }
    const together = remedy ? mentions.filter((other) => other.remedy === remedy) : [mention];
    const words = together.map((own) => mentionWords(own) || slice(own.start, own.end)).join(", ");
    const fields = Object.fromEntries(together.map(({ field, value = "" }) => [field, value]));
    const { end: after } = together[together.length - 1];
    const shown =
      remedy && follow && canFollow(fields)
        ? button(words, () => follow(fields), { className: "advice", title: "Set this in the form, and try again" })
        : el(mentionWords(mention) ? "em" : "code", {}, words);
    // A line could otherwise break between a button and its brackets.
    const brackets = shown.tagName === "BUTTON" && characters[start - 1] === "(" && characters[after] === ")" ? 1 : 0;
    parts.push(
      plainWords(rename(slice(copied, start - brackets))),
      brackets ? el("span", { className: "bracketed" }, "(", shown, ")") : shown,
    );
    copied = after + brackets;
  }
  const last = plainWords(rename(slice(copied)));
  if (!parts.length) return el("span", {}, sentence(last));
  parts[0] = sentence(`${parts[0]}.`).slice(0, -1);
  return el("span", {}, ...parts, last.replace(/[.]?$/, "."));
}
