/** @import { Job, Problem, Upload } from "./types.js" */
import { askForKey } from "./key.js";
import { target } from "./query.js";
import { state } from "./state.js";

/** The service's own account of why it did not do something. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.status = problem.status;
    this.problem = problem;
  }
}

class Unreachable extends Error {
  message = "the service cannot be reached";
}

/**
 * Calls the API, and asks for a key if it wants one.
 * @param {string} path relative to the page, so that a proxy may add a prefix
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
export async function call(path, init = {}) {
  const { key } = state;
  const headers = new Headers(init.headers);
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const reply = await fetch(path, { ...init, headers }).catch(async () => {
    init.signal?.throwIfAborted();
    if (init.body instanceof File) await checkUnchanged(init.body);
    throw new Unreachable();
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && (key !== state.key || (await askForKey(key !== "")))) return call(path, init);
  throw new Refusal(
    await reply.json().catch(() => ({ status: reply.status, detail: `the reply had status ${reply.status}` })),
  );
}

/** A browser will not send a file that has changed, and reports that as a fault of the network. @param {File} file */
async function checkUnchanged(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error("the file has changed since it was chosen; choose it again");
  }
}

/** @param {string} path @param {AbortSignal} [signal] */
export const get = async (path, signal) => (await call(path, { signal })).json();

/** @param {string} method @param {string} path @param {object} body @param {AbortSignal} [signal] */
export const sendJson = async (method, path, body, signal) =>
  (
    await call(path, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" }, signal })
  ).json();

/**
 * @param {string} path @param {Upload} upload @param {Record<string, string>} fields
 * @param {AbortSignal} [signal] @param {Record<string, string>} [headers]
 */
export const send = (path, { file, type, query }, fields, signal, headers) =>
  call(target(path, { ...query, ...fields }), {
    method: "POST",
    body: file,
    headers: { "Content-Type": type, ...headers },
    signal,
  });

/** @param {Parameters<typeof send>} request */
export const post = async (...request) => (await send(...request)).json();

/** @param {unknown} error */
export const isNotFound = (error) => error instanceof Refusal && error.status === 404;

/** Gets those of some things that are still there. @param {string[]} paths @param {AbortSignal} [signal] */
export async function getExisting(paths, signal) {
  const replies = paths.map((path) =>
    get(path, signal).catch((error) => (isNotFound(error) ? [] : Promise.reject(error))),
  );
  return (await Promise.all(replies)).flat();
}

/** Whether the service is down or busy, so that the same call may work later. @param {unknown} error */
export const isTransient = (error) =>
  error instanceof Unreachable || (error instanceof Refusal && [429, 502, 503, 504].includes(error.status));

// Longer pauses spare a service that is busy, and are slower to notice one that is back.
const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 3000;

/**
 * Repeats an attempt for as long as its failures are transient.
 * @template Result
 * @param {() => Promise<Result>} attempt @param {(error: unknown) => void} [onFailure] @param {AbortSignal} [signal]
 */
export async function retry(attempt, onFailure, signal) {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, MAX_PAUSE_MS)) {
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      if (!isTransient(error)) throw error;
      onFailure?.(error);
    }
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

// The service sends an event every 15 s at least, so a stream that is silent for this long is dead.
const MAX_SILENCE_MS = 20_000;

/**
 * Follows a job to its end. A stream that breaks is a transient failure.
 * @param {string} id @param {(job: Job) => void} onProgress @param {AbortSignal} signal
 * @returns {Promise<Job>}
 */
export async function follow(id, onProgress, signal) {
  const silence = new AbortController();
  const startTimer = () => setTimeout(() => silence.abort(new Unreachable()), MAX_SILENCE_MS);
  const reply = await call(`jobs/${id}/events`, { signal: AbortSignal.any([signal, silence.signal]) });
  let timer = startTimer();
  try {
    for await (const { name, data } of events(reply)) {
      if (name === "end") return await get(`jobs/${id}`, signal);
      if (name === "problem") throw new Refusal(data);
      clearTimeout(timer);
      timer = startTimer();
      onProgress(data);
    }
  } finally {
    clearTimeout(timer);
  }
  throw new Unreachable();
}

/** Reads server-sent events until they end or are cut. EventSource would, but it cannot send a key. @param {Response} reply */
async function* events(reply) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let chunk; (chunk = await reader?.read().catch(() => undefined)) && !chunk.done;) {
    const blocks = (text + chunk.value).split("\n\n");
    text = blocks.pop() ?? "";
    for (const block of blocks) {
      const [, name, data] = /^event: (.*)\ndata: (.*)$/s.exec(block) ?? [];
      if (name) yield { name, data: JSON.parse(data) };
    }
  }
}
