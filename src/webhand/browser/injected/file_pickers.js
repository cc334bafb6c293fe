// Runs in the page's own world. CDP can intercept the pickers of the File System Access API, but cannot answer them.
// So an intercepted picker is replaced: a file input asks for the files to open, and a saved file becomes a download.
// The page gets copies, and can never write to the files that it was given.
//
// Tests: tests/browser/actions/test_upload.py.

/**
 * @typedef {object} PickerHooks
 * @property {(what: string) => void} tell Reports what the page asked for.
 * @property {() => () => void} trackSave Makes the action wait for a file, until the returned function is called.
 */

/**
 * Call a picker, and stand in for it if CDP intercepts it. A person at the window still gets the real one.
 * @param {"showOpenFilePicker" | "showDirectoryPicker" | "showSaveFilePicker"} name
 * @param {Promise<unknown>} picked What the real picker returned. @param {any} options
 * @param {PickerHooks} hooks
 */
export async function answerPicker(name, picked, options, { tell, trackSave }) {
  /** @param {File} file */
  const handleFor = (file) => fileHandleFor(file, trackSave);
  const saves = name === "showSaveFilePicker";
  try {
    return await picked;
  } catch (error) {
    if (!(error instanceof DOMException && error.message.includes("setInterceptFileChooserDialog"))) {
      tell(saves ? "save" : "open");
      throw error;
    }
  }
  if (saves) {
    tell("saveAsDownload");
    return handleFor(new File([], options?.suggestedName || "download"));
  }
  if (name === "showDirectoryPicker") return directoryHandleFor(await askForFiles(true), handleFor);
  return (await askForFiles(!!options?.multiple)).map(handleFor);
}

/** Cancels the picker that is waiting for files, if there is one. */
let cancelWaitingPicker = () => {};

export const cancelPicker = () => cancelWaitingPicker();

/** @param {boolean} multiple @returns {Promise<File[]>} */
const askForFiles = (multiple) =>
  new Promise((resolve, reject) => {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple });
    input.onchange = () => resolve([...(input.files ?? [])]);
    cancelWaitingPicker = () => (input.remove(), reject(new DOMException("The user aborted a request.", "AbortError")));
    input.click();
  });

/**
 * An object that passes `instanceof`. Its members are not enumerable, so a page can still put it into IndexedDB.
 * @param {{prototype: object}} type @param {Record<PropertyKey, unknown>} members
 */
function handleOfType(type, members) {
  const handle = Object.create(type.prototype);
  /** @type {Record<PropertyKey, unknown>} */
  const all = {
    isSameEntry: async (/** @type {unknown} */ other) => other === handle,
    queryPermission: async () => "granted",
    requestPermission: async () => "granted",
    ...members,
  };
  for (const key of Reflect.ownKeys(all)) Object.defineProperty(handle, key, { value: all[key], configurable: true });
  return handle;
}

/** @param {File} file @param {PickerHooks["trackSave"]} trackSave */
function fileHandleFor(file, trackSave) {
  /** @param {Blob} content */
  function save(content) {
    file = new File([content], file.name, { type: file.type });
    // With a type of text, Chromium would add ".txt" to a name that has no extension.
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
  }
  return handleOfType(FileSystemFileHandle, {
    kind: "file",
    name: file.name,
    getFile: async () => file,
    async createWritable(/** @type {FileSystemCreateWritableOptions} */ options) {
      const finish = trackSave();
      return writableStreamFor(options?.keepExistingData ? file : new Blob(), (content) => (save(content), finish()));
    },
  });
}

/** A folder that holds only these files. @param {File[]} files @param {(file: File) => object} handleFor */
function directoryHandleFor(files, handleFor) {
  const handles = new Map(files.map((file) => [file.name, handleFor(file)]));
  const notFound = () => Promise.reject(new DOMException("There is no such file or folder.", "NotFoundError"));
  /** @param {"keys" | "values" | "entries"} part */
  const iterate = (part) =>
    async function* () {
      yield* handles[part]();
    };
  return handleOfType(FileSystemDirectoryHandle, {
    kind: "directory",
    name: "files",
    keys: iterate("keys"),
    values: iterate("values"),
    entries: iterate("entries"),
    [Symbol.asyncIterator]: iterate("entries"),
    getDirectoryHandle: notFound,
    async getFileHandle(/** @type {string} */ name, /** @type {FileSystemGetFileOptions} */ options) {
      if (options?.create && !handles.has(name)) handles.set(name, handleFor(new File([], name)));
      return handles.get(name) ?? notFound();
    },
  });
}

/**
 * A stream with the methods of `FileSystemWritableFileStream`.
 * @param {Blob} content @param {(content: Blob) => void} onClose
 */
function writableStreamFor(content, onClose) {
  let position = 0;
  /** The content, cut or filled with zeros to that size. @param {number} size */
  const resized = (size) => new Blob([content.slice(0, size), new Uint8Array(Math.max(size - content.size, 0))]);
  /** @param {any} chunk Data, or a command such as `{type: "seek", position: 4}`. */
  function write(chunk) {
    const command = chunk instanceof Blob || !chunk.type ? { type: "write", data: chunk } : chunk;
    position = command.position ?? position;
    if (command.type === "truncate") {
      content = resized(command.size);
      position = Math.min(position, command.size);
    } else if (command.type === "write") {
      const data = new Blob([command.data]);
      content = new Blob([resized(position), data, content.slice(position + data.size)]);
      position += data.size;
    }
  }
  return Object.assign(new WritableStream({ write, close: () => onClose(content) }), {
    write: async (/** @type {unknown} */ chunk) => write(chunk),
    seek: async (/** @type {number} */ position) => write({ type: "seek", position }),
    truncate: async (/** @type {number} */ size) => write({ type: "truncate", size }),
  });
}
