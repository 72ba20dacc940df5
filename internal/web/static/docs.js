import { exampleSupport } from "./docs-examples.js";
import { KEY_ITEM } from "./state.js";

/** A plugin that keeps what Authorize and Logout do in the tab, where the other page finds it. */
const sharedKey = () => ({
  statePlugins: {
    auth: {
      wrapActions: {
        authorize: (/** @type {Function} */ original) => (/** @type {{bearer: {value: string}}} */ schemes) => {
          sessionStorage.setItem(KEY_ITEM, schemes.bearer.value.trim());
          return original(schemes);
        },
        logout: (/** @type {Function} */ original) => (/** @type {string[]} */ schemes) => {
          sessionStorage.removeItem(KEY_ITEM);
          return original(schemes);
        },
      },
    },
  },
});

function adoptKey() {
  const key = sessionStorage.getItem(KEY_ITEM);
  if (key) swagger.preauthorizeApiKey("bearer", key);
}

/** @param {Map<string, string>} operation */
const deletes = (operation) => Number(operation.get("method") === "delete");

const swagger = window.SwaggerUIBundle({
  url: "openapi.yaml",
  dom_id: "#api",
  deepLinking: true,
  validatorUrl: null, // the validator's badge would call another host
  defaultModelsExpandDepth: 0,
  syntaxHighlight: false, // it is slow on a long reply
  plugins: [exampleSupport, sharedKey],
  // Deletions come last in their section, so that the examples run from top to bottom.
  operationsSorter: (/** @type {Map<string, string>} */ a, /** @type {Map<string, string>} */ b) =>
    deletes(a) - deletes(b),
  onComplete: adoptKey,
});

// Back and Forward can restore this page as it was, after the other one has changed the key.
addEventListener("pageshow", (event) => event.persisted && adoptKey());
