// Files for a browser that cannot open this user's paths, as on another machine. Python sends their contents instead.

import { identityOf, nodesById } from "./node_ids.js";

/** @type {HTMLInputElement} Is in no document, so the page cannot see what it is given. */
let probeInput;
/** @type {Blob[]} */
let fileChunks = [];
/** @type {File[]} */
let receivedFiles = [];

/** Forget any earlier transfer. Returns the number of a file input on which Python can try its paths. */
export function startFileTransfer() {
  fileChunks = [];
  receivedFiles = [];
  probeInput = /** @type {HTMLInputElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "input"));
  Object.assign(probeInput, { type: "file", multiple: true });
  return identityOf(probeInput).id;
}

/** The size, time and type of each file in that input, and whether the browser can read it. */
export function probedFiles() {
  const describe = async (/** @type {File} */ file) => {
    const { size, lastModified, type } = file;
    return { size, lastModified, type, readable: await isReadable(file) };
  };
  return Promise.all([...(probeInput.files ?? [])].map(describe));
}

/** @param {string} base64 */
export function addFileChunk(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  fileChunks.push(new Blob([bytes]));
}

/** Join the chunks so far. Returns false if the browser had no room. @param {string} name @param {FilePropertyBag} options */
export function finishFile(name, options) {
  const file = new File(fileChunks.splice(0), name, options);
  receivedFiles.push(file);
  return isReadable(file);
}

/** Hand over the files that were received. */
export function takeReceivedFiles() {
  const transfer = new DataTransfer();
  for (const file of receivedFiles.splice(0)) transfer.items.add(file);
  return transfer;
}

/** Put the received files in a file input, with the events of a person's choice. @param {number} id */
export function setReceivedFiles(id) {
  const input = /** @type {HTMLInputElement} */ (nodesById.get(id)?.deref());
  input.files = takeReceivedFiles().files;
  input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {File} file */
async function isReadable(file) {
  try {
    await (file.size ? file.slice(-1) : file).arrayBuffer();
    return true;
  } catch {
    return false;
  }
}
