// Connects the page's controls to their actions, and opens what the address names.
import { applyToChosenFile, fit, fitExample, takeFile } from "./actions.js";
import { followAddress, go } from "./address.js";
import { byId, onFile } from "./dom.js";
import { listJobs } from "./jobs.js";
import { listModels } from "./models.js";
import { state, watch } from "./state.js";
import "./view.js";

for (const example of document.querySelectorAll("button")) {
  const { example: name, fields = "" } = example.dataset;
  if (name) example.onclick = () => fitExample(name, fields);
}

onFile(byId("file", HTMLInputElement), takeFile);
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const file = event.dataTransfer?.files[0];
  if (file) void takeFile(file);
};

byId("setup", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  void fit();
};
byId("apply", HTMLButtonElement).onclick = () => applyToChosenFile(true);
watch(["opened", "table"], () => (byId("apply", HTMLElement).hidden = !state.opened || !state.table));

// Loading the page again would lose the files that Back returns to.
byId("home", HTMLAnchorElement).onclick = (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go({ view: "start" }, { source: undefined, table: undefined, opened: undefined });
};

async function listStored() {
  if (await listModels()) await listJobs();
}

watch(["key"], listStored);
void listStored();
followAddress();
