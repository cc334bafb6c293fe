// Waiting for tasks, frames and animations.

/** Resolves after the tasks that are already queued. @returns {Promise<unknown>} */
export const nextTask = () => scheduler.postTask(() => {}, { priority: "user-visible" });

/**
 * Resolves after the next animation frame, or after 100 ms, since a hidden document gets no frames.
 * @returns {Promise<unknown>}
 */
export const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => nextTask().then(resolve));
    setTimeout(resolve, 100);
  });

/** Resolves once a frame has been painted, or after 500 ms, since a covered or hidden document may never paint. */
export const nextPaint = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => nextTask().then(resolve)));
    setTimeout(resolve, 500);
  });

const LAYOUT_PROPERTIES =
  /^(opacity|transform|translate|scale|visibility|display|top|left|right|bottom|grid.*|margin.*|.*(height|width))$/i;

/** The element that an animation moves, sizes or reveals, if it ends soon. @param {Animation} animation */
export function movedBy({ effect, playState }) {
  if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return null;
  if (!(Number(effect.getComputedTiming().endTime) <= 1000)) return null;
  return effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => LAYOUT_PROPERTIES.test(key)))
    ? effect.target
    : null;
}
