// Waiting for tasks, frames and animations.

/** After the tasks that are already queued. @returns {Promise<unknown>} */
export const nextTask = () => scheduler.postTask(() => {}, { priority: "user-visible" });

/** After the next frame. One that is off screen or hidden draws none. @returns {Promise<unknown>} */
export const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => nextTask().then(resolve));
    setTimeout(resolve, 100);
  });

/** Once a frame has been drawn, and handed on before the next. It may never be, under a cover or in a closed pane. */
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
