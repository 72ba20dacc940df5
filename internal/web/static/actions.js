// What a user does with a file: read it, fit it, or give it to a model.
/** @import { Upload } from "./types.js" */
/** @import { Follow } from "./advice.js" */
/** @import { Form, Submission } from "./state.js" */
/** @import { Task } from "./task.js" */
import { go } from "./address.js";
import { call, send } from "./api.js";
import { download } from "./dom.js";
import { startFit } from "./jobs.js";
import { importModel, isModelFile } from "./manage.js";
import { chooseFile, chosenUpload, fitFields, setFields, surveyFile, uploadFor } from "./setup.js";
import { change, state } from "./state.js";
import { run } from "./task.js";

/** @param {Task} task @param {File} [file] in place of the one that is chosen */
async function read({ signal, show }, file) {
  show("Reading the file");
  if (file) await chooseFile(file);
  await surveyFile(signal);
}

/** @returns {Promise<void>} */
const readAgain = () => run("The file could not be read", chosenUpload().file.name, read, readWith);

/** Follows advice on how to read the file. @param {Record<string, string>} fields */
export function readWith(fields) {
  setFields(fields);
  return readAgain();
}

/** Takes a file that was dropped or picked, which holds either data or a model. @param {File} file */
export const takeFile = (file) =>
  run("The file could not be read", file.name, async () => {
    if (await isModelFile(file)) return importModel(file);
    await chooseFile(file);
    go({ view: "start" });
    return readAgain();
  });

/** @param {Task} task */
async function fitChosen(task) {
  task.show("Fitting");
  await surveyFile(task.signal);
  await startFit(task, chosenUpload(), fitFields());
}

/** @returns {Promise<void>} */
export const fit = () => run("The model could not be fitted", chosenUpload().file.name, fitChosen, fitWith);

/** Follows advice on a fit. @param {Record<string, string>} fields @param {Form} [form] as it was for that fit */
function fitWith(fields, form) {
  if (form) change(form);
  setFields(fields);
  return fit();
}

/** Advice on a fit starts from the form as it was then. @param {Submission} fit @returns {Follow} */
export const adviceFor = (fit) => (fields) => fitWith(fields, fit.form);

/** @param {string} name @param {string} query the fields of its fit */
export const fitExample = (name, query) =>
  run("The example could not be fitted", name, async (task) => {
    task.show("Fetching the example");
    const reply = await call(`examples/${name}`, { signal: task.signal });
    await read(task, new File([await reply.blob()], name));
    setFields(Object.fromEntries(new URLSearchParams(query)));
    await fitChosen(task);
  });

/** @param {boolean} asTicked whether the user has seen which columns are ticked */
export function applyToChosenFile(asTicked) {
  const { opened } = state;
  if (opened) go({ view: "model", id: opened.id, upload: uploadFor(opened.model, asTicked) });
}

/** @param {File} file */
export const applyToFile = (file) =>
  run("The model could not be applied", file.name, async (task) => {
    await read(task, file);
    applyToChosenFile(false);
  });

/** @param {string[]} ids @param {File} file */
export const compareOnFile = (ids, file) =>
  run("The file could not be read", file.name, async (task) => {
    await read(task, file);
    go({ view: "comparison", ids, upload: chosenUpload() });
  });

/** @param {string} id @param {Upload} upload */
export const saveStates = (id, upload) =>
  run("The table could not be made", upload.file.name, async ({ signal, show }) => {
    show("Making the table");
    const reply = await send(`models/${id}/decode`, upload, { format: "csv" }, signal);
    download(await reply.blob(), `${upload.file.name.replace(/\.\w+$/, "")}-states.csv`);
  });
