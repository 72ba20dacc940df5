/** @import { Job, Problem, Upload } from "./types.js" */
import { askForKey, currentKey } from "./key.js";
import { target } from "./query.js";

/** The service's own account of why it did not do something. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.status = problem.status;
  }
}

/**
 * Calls the API, and asks for a key if it wants one.
 * @param {string} path relative to the page, so that a proxy may add a prefix
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
export async function call(path, init = {}) {
  const key = currentKey();
  const headers = new Headers(init.headers);
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const reply = await fetch(path, { ...init, headers }).catch((error) => {
    throw init.signal?.aborted
      ? error
      : new Error("the service cannot be reached, or the file has changed since it was chosen");
  });
  if (reply.ok) return reply;
  if (
    reply.status === 401 &&
    (await askForKey(key ? "The service does not know that key. Try another." : "Enter your key’s secret."))
  ) {
    return call(path, init);
  }
  throw new Refusal(
    await reply.json().catch(() => ({ status: reply.status, detail: `the reply had status ${reply.status}` })),
  );
}

/** @param {string} path @param {AbortSignal} [signal] */
export const get = async (path, signal) => (await call(path, { signal })).json();

/** @param {string} path @param {Upload} upload @param {Record<string, string>} fields @param {AbortSignal} signal */
export const send = (path, { file, type, query }, fields, signal) =>
  call(target(path, { ...query, ...fields }), {
    method: "POST",
    body: file,
    headers: { "Content-Type": type },
    signal,
  });

/** @param {Parameters<typeof send>} request */
export const post = async (...request) => (await send(...request)).json();

const RECONNECTIONS = 30;

/**
 * Follows a job to its end, through a restart of the service.
 * @param {string} id @param {(job: Job) => void} onProgress @param {AbortSignal} signal
 * @returns {Promise<Job>}
 */
export async function follow(id, onProgress, signal) {
  for (let failures = 0; ; failures++) {
    try {
      for await (const { name, data } of events(await call(`jobs/${id}/events`, { signal }))) {
        if (name === "end") return await get(`jobs/${id}`, signal);
        if (name === "problem") throw new Refusal(data);
        failures = 0;
        onProgress(data);
      }
      throw new Error("the connection to the service was cut");
    } catch (error) {
      const lasting = error instanceof Refusal && error.status < 500 && error.status !== 429;
      if (signal.aborted || lasting || failures >= RECONNECTIONS) throw error;
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

/** Reads server-sent events. EventSource would, but it cannot send a key. @param {Response} reply */
async function* events(reply) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let chunk; (chunk = await reader?.read()) && !chunk.done;) {
    const blocks = (text + chunk.value).split("\n\n");
    text = blocks.pop() ?? "";
    for (const block of blocks) {
      const [, name, data] = /^event: (.*)\ndata: (.*)$/s.exec(block) ?? [];
      if (name) yield { name, data: JSON.parse(data) };
    }
  }
}
