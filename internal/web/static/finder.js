// Menus of sequences, of which a file may have thousands.
import { choice, el } from "./dom.js";

const MAX_SUGGESTIONS = 50; // a browser's menu of thousands is slow to open, and no help

/** A plain menu of a few names, or a search among many, where none stands for the first.
 * @param {string} label @param {string[]} names @param {() => unknown} onchange */
export function sequenceChoice(label, names, onchange) {
  if (names.length <= MAX_SUGGESTIONS) {
    const control = choice(label, names, onchange);
    return { control, chosen: () => control.selectedIndex };
  }
  let chosen = 0;
  /** @param {number} at */
  function choose(at) {
    chosen = Math.max(0, at);
    onchange();
  }
  return { control: sequenceFinder(label, `${names[0]}, or find another`, names, choose), chosen: () => chosen };
}

/** A menu that narrows to the names that hold what is typed. Enter takes the first of them.
 * @param {string} label @param {string} placeholder
 * @param {string[]} names @param {(sequence: number) => void} choose is given −1 when the menu is emptied */
export function sequenceFinder(label, placeholder, names, choose) {
  const lowered = names.map((name) => name.toLowerCase());
  const suggestions = el("datalist", { id: `names-${label.replaceAll(" ", "-")}` });
  const input = el("input", {
    type: "search",
    ariaLabel: label,
    placeholder,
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
