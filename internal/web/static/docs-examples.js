// A plugin of Swagger UI that makes the examples of openapi.yaml run as they are given.
// Swagger UI has no types. Its `system` holds its selectors and its copy of React, and its data is in Immutable.js maps.

const BODY = "requestBody";

/** The id of the job that the last fit started. @type {string | undefined} */
let lastJob;

/** JSON with each list of plain values on one line, where Swagger UI would give a line to every number.
 * @param {unknown} value @returns {string} */
function compactJSON(value, indent = "") {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const inner = `${indent}  `;
  const lines = (/** @type {string[]} */ items) => `\n${inner}${items.join(`,\n${inner}`)}\n${indent}`;
  if (!Array.isArray(value))
    return `{${lines(Object.entries(value).map(([name, item]) => `${JSON.stringify(name)}: ${compactJSON(item, inner)}`))}}`;
  const items = value.map((item) => compactJSON(item, inner));
  return `[${value.some((item) => item instanceof Object) ? lines(items) : items.join(", ")}]`;
}

/** @param {any} specification */
function withCompactExamples(specification) {
  const copy = structuredClone(specification);
  for (const operation of Object.values(copy.paths).flatMap(Object.values))
    for (const example of Object.values(operation.requestBody?.content["application/json"]?.examples ?? {}))
      example.value = compactJSON(example.value);
  return copy;
}

/** The examples of an operation's body in the chosen content type, and the name of the one that was chosen.
 * @param {any} system @param {string[]} pathMethod */
function examplesOf({ specSelectors, oas3Selectors }, pathMethod) {
  const operation = specSelectors.specJson().getIn(["paths", ...pathMethod]);
  const type = oas3Selectors.requestContentType(...pathMethod);
  const examples = operation.getIn(["requestBody", "content", type, "examples"]);
  return { operation, examples, chosen: oas3Selectors.activeExamplesMember(...pathMethod, BODY, BODY) };
}

/** Chooses the first example of a new content type, where Swagger UI would fill the body with the word "string".
 * @param {Function} original @param {any} system */
const choosingAnExample = (original, system) => (/** @type {{pathMethod: string[]}} */ change) => {
  original(change);
  const { pathMethod } = change;
  const { examples, chosen } = examplesOf(system, pathMethod);
  if (!examples || examples.has(chosen)) return;
  const name = examples.keySeq().first();
  system.oas3Actions.setActiveExamplesMember({ name, pathMethod, contextType: BODY, contextName: BODY });
};

/** @param {Function} original */
const notingTheJob =
  (original) => (/** @type {string} */ path, /** @type {string} */ method, /** @type {any} */ reply) => {
    if (path === "/fit" && reply.ok) lastJob = reply.obj.id;
    return original(path, method, reply);
  };

/** The text that a parameter should have for the example on show, if any.
 * @param {any} system @param {string[]} pathMethod @param {any} parameter @returns {string | undefined} */
function offeredValue(system, pathMethod, parameter) {
  const name = parameter.get("name");
  if (name === "id" && pathMethod[0].startsWith("/jobs/")) return lastJob;
  const { operation, examples, chosen } = examplesOf(system, pathMethod);
  const example = examples?.get(chosen) ?? examples?.first() ?? operation;
  const value = example.getIn(["x-parameters", name]) ?? parameter.get("example");
  return typeof value === "object" ? JSON.stringify(value, null, 2) : value;
}

/** Wraps the row of a parameter, so that its value follows the example until the user types another.
 * @param {unknown} Row @param {any} system */
const followingExample = (Row, system) => (/** @type {any} */ props) => {
  const { React, specSelectors } = system;
  const { pathMethod, rawParam, onChange } = props;
  const offered = offeredValue(system, pathMethod, rawParam);
  const filled = React.useRef(undefined);
  React.useEffect(() => {
    const current = specSelectors.parameterWithMetaByIdentity(pathMethod, rawParam).get("value");
    const untouched = !current || current === filled.current || current === rawParam.get("example") || current === "{}";
    if (offered !== undefined && untouched) onChange(rawParam, offered);
    filled.current = offered;
  }, [offered]);
  return React.createElement(Row, props);
};

export const exampleSupport = () => ({
  statePlugins: {
    spec: {
      wrapActions: {
        updateJsonSpec: (/** @type {Function} */ original) => (/** @type {unknown} */ specification) =>
          original(withCompactExamples(specification)),
        setResponse: notingTheJob,
      },
    },
    oas3: { wrapActions: { setRequestContentType: choosingAnExample } },
  },
  wrapComponents: { parameterRow: followingExample },
});
