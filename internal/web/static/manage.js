// Importing, renaming and deleting a stored model.
/** @import { StoredModel } from "./types.js" */
import { go, redirect } from "./address.js";
import { call, sendJson } from "./api.js";
import { describeModel } from "./description.js";
import { button, card, el, figures } from "./dom.js";
import { listModels, originOf, tagOf, versionedName } from "./models.js";
import { change, state } from "./state.js";
import { run } from "./task.js";
import { problemText } from "./warnings.js";

/** @param {File} file */
export const isModelFile = async (file) =>
  /\.json$/i.test(file.name) || /^\s*\{\s*"/.test(await file.slice(0, 256).text());

/** Finds the model in a job, a fit's result or a stored model. @param {unknown} saved @returns {object} */
function modelWithin(saved) {
  const { model, result } = Object(saved);
  return model ?? (result ? modelWithin(result) : Object(saved));
}

/** @param {File} file */
export const importModel = (file) =>
  run("The model could not be imported", file.name, async ({ signal, show }) => {
    show("Importing the model");
    const saved = await new Response(file).json().catch(() => {
      throw new Error("the file is not valid JSON, so it may have been cut short");
    });
    /** @type {StoredModel} */
    const { id } = await sendJson("POST", "models", { tags: [tagOf(file)], ...modelWithin(saved) }, signal);
    void listModels();
    go({ view: "model", id });
  });

/**
 * Asks before an action. The dialog stays open if the service refuses, and says why.
 * @param {string} title @param {string} note @param {string} verb @param {() => Promise<void>} act
 * @param {HTMLElement[]} fields
 */
function confirm(title, note, verb, act, ...fields) {
  const dialog = el("dialog", { ariaLabel: title });
  const problem = el("div", { className: "notice error wide", role: "alert", hidden: true });
  const submit = el("button", { className: "primary" }, verb);
  const form = el(
    "form",
    { className: "fields" },
    el("h1", { className: "wide" }, title),
    el("p", { className: "muted wide" }, note),
    ...fields,
    problem,
    submit,
    button("Cancel", () => dialog.close(), { autofocus: fields.length === 0 }),
  );
  dialog.append(form);
  dialog.onclose = () => dialog.remove();
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      await act();
      dialog.close();
      void listModels();
    } catch (error) {
      problem.replaceChildren(problemText(error));
      problem.hidden = submit.disabled = false;
    }
  };
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {StoredModel} stored */
function renameModel({ id, name = "" }) {
  const input = el("input", { value: name, autocomplete: "off" });
  async function rename() {
    await sendJson("PATCH", `models/${id}`, { name: input.value.trim() });
    const { route } = state;
    if (route.view === "model" && state.opened?.id === id) redirect({ ...route, id }); // the address may hold the old name
  }
  const note = "If other models have the name, this one becomes their newest version. Leave it empty for no name.";
  confirm("Rename the model", note, "Rename", rename, el("label", { className: "wide" }, "New name", input));
  input.select();
}

/** @param {StoredModel} stored */
function deleteModel(stored) {
  const { id } = stored;
  async function remove() {
    await call(`models/${id}`, { method: "DELETE" });
    change({ fits: state.fits.filter((fit) => fit.id !== id) });
    go({ view: "start" }, { opened: undefined });
  }
  const note = `“${versionedName(stored) || describeModel(stored)}” will be gone for good, and so will its address.`;
  confirm("Delete the model?", note, "Delete", remove);
}

/** @param {StoredModel} stored */
export function storedCard(stored) {
  const { id, tags = [], created_at, expires_at } = stored;
  const facts = figures({
    Name: versionedName(stored) || "None",
    Tags: tags.join(", ") || "None",
    [originOf(stored)]: new Date(created_at).toLocaleString(),
    ...(expires_at && { Expires: new Date(expires_at).toLocaleString() }),
    Id: id,
  });
  facts.classList.add("facts");
  const controls = [button("Rename", () => renameModel(stored)), button("Delete", () => deleteModel(stored))];
  return card("Stored model", "The API and the page’s address take its id or its name.", [facts], controls);
}
