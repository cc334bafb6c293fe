// An origin's localStorage and IndexedDB, to and from the form that Playwright's `storage_state` gives them.
// It runs alone, in an empty page.

/** @type {Record<string, any>} */
const TYPED_ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};

/** @type {Record<string, unknown>} */
const NAMED_VALUES = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };

/** Null if the origin holds nothing. */
export async function readStorage() {
  const items = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? "");
  const databases = await Promise.all((await indexedDB.databases()).map(({ name }) => readDatabase(name ?? "")));
  if (!items.length && !databases.length) return null;
  return {
    origin: location.origin,
    localStorage: items.sort().map((name) => ({ name, value: localStorage.getItem(name) })),
    indexedDB: databases,
  };
}

/** @param {any} saved */
export async function writeStorage(saved) {
  for (const { name, value } of saved.localStorage ?? []) localStorage.setItem(name, value);
  await Promise.all((saved.indexedDB ?? []).map(writeDatabase));
}

/** @param {string} name */
async function readDatabase(name) {
  const database = await storageResult(indexedDB.open(name));
  const stores = [...database.objectStoreNames].map(async (name) => {
    const store = database.transaction(name).objectStore(name);
    const indexes = [...store.indexNames].map((name) => {
      const { keyPath, multiEntry, unique } = store.index(name);
      return { name, ...savedKeyPath(keyPath), multiEntry, unique };
    });
    const [keys, values] = await Promise.all([storageResult(store.getAllKeys()), storageResult(store.getAll())]);
    const records = values.map((value, index) => ({
      ...(store.keyPath === null && savedField("key", keys[index])),
      ...savedField("value", value),
    }));
    return { name, autoIncrement: store.autoIncrement, ...savedKeyPath(store.keyPath), records, indexes };
  });
  return { name, version: database.version, stores: await Promise.all(stores).finally(() => database.close()) };
}

/** @param {any} saved */
async function writeDatabase(saved) {
  await storageResult(indexedDB.deleteDatabase(saved.name));
  const opening = indexedDB.open(saved.name, saved.version);
  // All in the upgrade's own transaction, so that the database is either whole or absent.
  opening.onupgradeneeded = () => {
    for (const { name, keyPath, keyPathArray, autoIncrement, indexes, records } of saved.stores) {
      const store = opening.result.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
      for (const index of indexes ?? []) store.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
      for (const record of records ?? []) store.put(restoredField("value", record), restoredField("key", record));
    }
  };
  (await storageResult(opening)).close();
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function storageResult(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {string | string[] | null} path */
function savedKeyPath(path) {
  return path === null ? {} : Array.isArray(path) ? { keyPathArray: path } : { keyPath: path };
}

/**
 * A value that JSON holds is saved as it is. Any other is saved under `<field>Encoded`, in tagged form.
 * @param {string} field
 * @param {unknown} whole
 */
function savedField(field, whole) {
  /** @type {Map<object, number>} */
  const seen = new Map();
  let plain = true;
  /** @type {(tagged: object) => object} */
  const special = (tagged) => ((plain = false), tagged);
  /** @type {(buffer: ArrayBufferLike, start?: number, length?: number) => string} */
  const base64 = (buffer, start, length) =>
    btoa(Array.from(new Uint8Array(buffer, start, length), (byte) => String.fromCharCode(byte)).join(""));

  /** @type {(value: any) => unknown} */
  const encode = (value) => {
    if (value === null) return { v: "null" };
    if (Object.is(value, -0)) return special({ v: "-0" });
    if (typeof value === "bigint") return special({ bi: String(value) });
    if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
    if (typeof value !== "object") return special({ v: String(value) });
    if (value instanceof Date) return special({ d: value.toJSON() });
    if (value instanceof RegExp) return special({ r: { p: value.source, f: value.flags } });
    if (value instanceof Error) return special({ e: { n: value.name, m: value.message, s: value.stack ?? "" } });
    if (value instanceof ArrayBuffer) return special({ ab: { b: base64(value) } });
    const kind = Object.keys(TYPED_ARRAYS).find((kind) => value instanceof TYPED_ARRAYS[kind]);
    if (kind) return special({ ta: { b: base64(value.buffer, value.byteOffset, value.byteLength), k: kind } });
    if (seen.has(value)) return special({ ref: seen.get(value) });
    seen.set(value, seen.size + 1);
    if (value instanceof Map) return special(["m", ...[...value].flat().map(encode)]);
    if (value instanceof Set) return special(["s", ...[...value].map(encode)]);
    if (Array.isArray(value)) return ["a", ...Array.from(value, encode)];
    return ["o", ...Object.entries(value).flat().map(encode)];
  };
  const encoded = encode(whole);
  return plain ? { [field]: whole } : { [`${field}Encoded`]: encoded };
}

/**
 * @param {string} field
 * @param {any} record
 */
function restoredField(field, record) {
  /** @type {any[]} */
  const seen = [];
  /** @type {(text: string) => ArrayBuffer} */
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;

  /** @type {(tag: string, items: any[]) => unknown} */
  const collection = (tag, items) => {
    /** @type {any} */
    const made = { a: [], s: new Set(), m: new Map() }[tag] ?? Object.create(null);
    seen.push(made);
    const values = items.map(decode);
    values.forEach((value, index) => {
      if (tag === "a") made.push(value);
      else if (tag === "s") made.add(value);
      else if (index % 2 && tag === "m") made.set(values[index - 1], value);
      else if (index % 2) made[values[index - 1]] = value;
    });
    return made;
  };

  /** @type {(value: any) => any} */
  const decode = (value) => {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return collection(value[0], value.slice(1));
    // Earlier versions of Playwright spell arrays and objects in these two ways.
    if ("a" in value) return collection("a", value.a);
    if ("o" in value)
      return collection(
        "o",
        value.o.flatMap(/** @param {any} entry */ (entry) => [entry.k, entry.v]),
      );
    if ("ref" in value) return seen[value.ref - 1];
    if ("v" in value) return NAMED_VALUES[value.v];
    if ("bi" in value) return BigInt(value.bi);
    if ("d" in value) return new Date(value.d ?? NaN);
    if ("r" in value) return new RegExp(value.r.p, value.r.f);
    if ("e" in value) return Object.assign(new Error(value.e.m), { name: value.e.n, stack: value.e.s });
    if ("ab" in value) return bytes(value.ab.b);
    if ("ta" in value) return new TYPED_ARRAYS[value.ta.k](bytes(value.ta.b));
    throw new TypeError("unknown encoding");
  };
  return field in record ? record[field] : decode(record[`${field}Encoded`]);
}
