import { byId } from "./dom.js";

const ITEM = "hmmd-key";
const dialog = byId("key-dialog", HTMLDialogElement);
const input = byId("key", HTMLInputElement);
const change = byId("change-key", HTMLButtonElement);

export const currentKey = () => sessionStorage.getItem(ITEM);

/**
 * Resolves to whether a key was given. Calls that are refused together share the one dialog.
 * @param {string} note
 * @returns {Promise<boolean>}
 */
export function askForKey(note) {
  if (!dialog.open) {
    byId("key-note", HTMLElement).textContent = `${note} Only this tab keeps it.`;
    dialog.returnValue = input.value = "";
    dialog.showModal();
  }
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue !== ""), { once: true }),
  );
}

dialog.addEventListener("close", () => {
  if (dialog.returnValue) sessionStorage.setItem(ITEM, input.value.trim());
  change.hidden = !currentKey();
});

change.hidden = !currentKey();
change.onclick = async () => {
  // Another key owns other models, so the page begins again.
  if (await askForKey("Enter another key’s secret.")) location.assign("./");
};
