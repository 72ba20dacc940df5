/** @import { Upload } from "./types.js" */

/** A list, as the one CSV record that a query takes. @param {string[]} items */
export const record = (items) =>
  items.map((item) => (/^[\w.-]+$/.test(item) ? item : `"${item.replaceAll('"', '""')}"`)).join(",");

/** The items of a list that is typed or in a query, without the spaces around them. Backticks guard a term's commas.
 * @param {string} list */
export const items = (list) =>
  [...list.matchAll(/\s*(?:"((?:""|[^"])*)"\s*(?=,|$)|((?:`[^`]*`|[^,])+))/g)]
    .map(([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare.trim())
    .filter(Boolean);

/** A path with those of the fields that are not empty. @param {string} path @param {Record<string, string>} fields */
export function target(path, fields) {
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== ""));
  return query.size ? `${path}?${String(query).replaceAll("%2C", ",")}` : path;
}

/** One word of a POSIX shell. @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * The command that sends the same request. It names a variable in place of the key, and stops if that is unset.
 * @param {string} url @param {Upload} upload @param {boolean} keyed
 */
export function curl(url, { file, type, query }, keyed) {
  const name = file.name === "-" ? "./-" : file.name; // @- is standard input
  const key = keyed ? ['-H "Authorization: Bearer ${KEY:?set KEY to your secret}"'] : [];
  return [
    "curl",
    quoted(target(url, query)),
    ...key,
    "-H",
    quoted(`Content-Type: ${type}`),
    "--data-binary",
    quoted(`@${name}`),
  ].join(" ");
}
