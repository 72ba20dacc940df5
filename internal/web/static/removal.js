// Releases what an element holds once it has left the page, even if it was hidden then or was never shown.

/** @type {Map<Element, () => void>} */
const releases = new Map();

/** The element must join the page before the present task ends. @param {Element} element @param {() => void} release */
export function onRemoval(element, release) {
  releases.set(element, release);
}

function sweep() {
  for (const [element, release] of releases) {
    if (element.isConnected) continue;
    releases.delete(element);
    release();
  }
}

// An observer runs within the task, when a view may be built but not yet attached, so the sweep waits for the next one.
new MutationObserver(() => setTimeout(sweep)).observe(document.body, { childList: true, subtree: true });
