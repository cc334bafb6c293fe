// Caches that last for one call from Python.

/** @type {Map<unknown, unknown>[]} */
const memos = [];

/**
 * Cache a function's results until `clearCaches`. The page cannot change while our script runs, so the caches are
 * cleared around each call from Python, and must be cleared after any `await`.
 * @template K, V @param {(key: K) => V} compute @returns {((key: K) => V) & {known: (key: K) => V | undefined}}
 */
export function memo(compute) {
  const known = new Map();
  memos.push(known);
  /** @param {K} key */
  const recall = (key) => {
    let value = known.get(key);
    if (value === undefined) known.set(key, (value = compute(key)));
    return value;
  };
  return Object.assign(recall, { known: (/** @type {K} */ key) => known.get(key) });
}

export function clearCaches() {
  for (const known of memos) if (known.size) known.clear();
}
