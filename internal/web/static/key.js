import { byId } from "./dom.js";
import { change, KEY_ITEM, state, watch } from "./state.js";

const dialog = byId("key-dialog", HTMLDialogElement);
const input = byId("key", HTMLInputElement);
const opener = byId("change-key", HTMLButtonElement);

/**
 * Resolves to whether a key was given. Calls that are refused together share the one dialog.
 * @param {boolean} refused whether the service does not know the present key
 * @returns {Promise<boolean>}
 */
export function askForKey(refused = false) {
  change({ keyWanted: true });
  if (!dialog.open) {
    const note = refused ? "The service does not know that key. Try another." : "Enter your key’s secret.";
    byId("key-note", HTMLElement).textContent = `${note} Only this tab keeps it.`;
    dialog.returnValue = input.value = "";
    dialog.showModal();
  }
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue !== ""), { once: true }),
  );
}

/** What to call a button that asks for a key, or nothing if the service has no keys. */
export const keyAction = () => (state.key ? "Change key" : state.keyWanted ? "Enter key" : "");

/** Another key owns other models and jobs, so those of the last one are dropped. @param {string} key */
function useKey(key) {
  if (key !== state.key)
    change({ key, fits: [], submissions: [], running: [], opened: undefined, stored: { models: [] } });
}

watch(["key", "keyWanted"], () => {
  opener.textContent = keyAction();
  opener.hidden = !keyAction();
});
opener.onclick = () => askForKey();
dialog.addEventListener("close", () => {
  if (!dialog.returnValue) return;
  sessionStorage.setItem(KEY_ITEM, input.value.trim());
  useKey(input.value.trim());
});

const useStoredKey = () => useKey(sessionStorage.getItem(KEY_ITEM) ?? "");
useStoredKey();
window.addEventListener("pageshow", useStoredKey); // /docs may have changed it before Back returned here
