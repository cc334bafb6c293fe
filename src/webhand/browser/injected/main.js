// The isolated world's entry module. `calls` lists the functions that Python can call.

import { action } from "./action_state.js";
import { clickablePoint, describeAt, frameOrigin, pointInParentFrame } from "./actionability.js";
import { clearCaches } from "./cache.js";
import { channel, emit, setChannel, unsent } from "./channel.js";
import { pasteCode, rememberCode, selectedCode } from "./code_editing.js";
import { describeId } from "./describe.js";
import { shadows } from "./dom.js";
import { unseenEffects } from "./effects.js";
import { fetchWithCookies } from "./fetch.js";
import {
  commitField,
  focusField,
  hasVisibleProxy,
  heldBy,
  inspectField,
  inspectFocus,
  maskFocusedField,
  nativeOptions,
  pickOptions,
  readField,
  setValue,
  sliderRange,
} from "./fields.js";
import {
  acceptsFileDrop,
  dropReceivedFiles,
  listensForDrop,
  startFileDrop,
  stopFileDrop,
  watchDrops,
} from "./file_drop.js";
import { addFileChunk, finishFile, probedFiles, setReceivedFiles, startFileTransfer } from "./file_transfer.js";
import { boxOf, isVisible, onScreen } from "./geometry.js";
import { watchAutocompletes } from "./heuristics/drawn_states.js";
import { focusFilter, popupState, shownOptions, turnPage } from "./heuristics/dropdowns.js";
import { keepFocus, stopKeepingFocus } from "./heuristics/replaced_fields.js";
import { watchEntries } from "./heuristics/typed_text.js";
import { startHitTargetCheck, stopHitTargetCheck, watchPresses } from "./hit_target.js";
import { fieldListeners, listeners, wheelListeners } from "./listeners.js";
import { identityOf, nodesById } from "./node_ids.js";
import { reportPrint } from "./print_copy.js";
import { Problem } from "./problem.js";
import { elementOf, wasRemoved } from "./refs.js";
import { boxInParentFrame, boxOnScreen } from "./screen_box.js";
import { finishScroll, planScroll, scrollRest } from "./scroll.js";
import { watchSecrets } from "./secret_fields.js";
import { query, selectableText } from "./selectors.js";
import { beginAction, finishWrites, nextChange, noticeDownload, noticeHover, settle, waitUntilIdle } from "./settle.js";
import { scanLater } from "./snapshot/floating.js";
import { beginRowScan, moveRowScan } from "./snapshot/row_scan.js";
import { collectTree } from "./snapshot/tree.js";
import { collectSnapshot } from "./snapshot/walk.js";
import { nextFrame, nextPaint, nextTask } from "./timing.js";

/** @param {string} name The name of the channel to main_world.js. */
export function start(name) {
  setChannel(name);
  /** @param {Event} event */
  const nodeOf = (event) => /** @type {any} */ (/** @type {FocusEvent} */ (event).relatedTarget);
  for (const [kind, elements] of Object.entries({ ...listeners, ...fieldListeners, wheel: wheelListeners })) {
    performance.addEventListener(channel + kind, (event) => elements.add(nodeOf(event)));
  }
  performance.addEventListener(channel + "shadow", (event) => {
    shadows.set(nodeOf(event).host, nodeOf(event));
    scanLater(nodeOf(event).host);
  });
  performance.addEventListener(channel + "event", (event) => emit(/** @type {CustomEvent} */ (event).detail));
  performance.addEventListener(channel + "print", reportPrint);
  addEventListener("copy", (event) => event.isTrusted && emit({ kind: "asked", what: "copy" }), true);
  // Listeners run in the order added, and the hit target check has to come before the page's own.
  watchPresses();
  watchDrops();
  watchSecrets();
  watchEntries();
  watchAutocompletes();
  /** @type {any} */ (window).navigation?.addEventListener("navigate", noticeDownload);
  addEventListener("scroll", () => (action.needsFrame = true), { capture: true, passive: true });

  /** @param {number} id @returns {any} */
  const nodeById = (id) => nodesById.get(id)?.deref();

  /** @type {Record<string, Function>} Each has a typed function in `core/injected.py`. */
  const calls = {
    collect: (/** @type {any} */ request) => (request.tree ? collectTree(request) : collectSnapshot(request)),
    beginRowScan,
    moveRowScan,
    begin: beginAction,
    quiet: waitUntilIdle,
    settle,
    finishWrites,
    unseenEffects,
    ticks: () => [...action.backgroundTexts],
    nextTask,
    nextFrame,
    drawn: nextPaint,
    isOnScreen: (/** @type {number} */ id) => isVisible(elementOf(id)) && onScreen(boxOf(elementOf(id))),
    nextChange,
    noticeHover,
    query,
    selectableText,
    describeId,
    describeAt,
    wereRemoved: (/** @type {number[]} */ ids) => ids.map(wasRemoved),
    frameOrigin,
    aim: clickablePoint,
    liftPoint: pointInParentFrame,
    guard: startHitTargetCheck,
    unguard: stopHitTargetCheck,
    planScroll,
    finishScroll,
    scrollRest,
    inspectField,
    inspectFocus,
    veilFocus: maskFocusedField,
    focusField,
    heldBy,
    readField,
    keepFocus,
    stopKeepingFocus: () => stopKeepingFocus(),
    pasteCode,
    selectedCode,
    rememberCode,
    commitField,
    setValue,
    sliderRange,
    nativeOptions,
    pickOptions,
    shownOptions,
    popupState,
    turnPage,
    focusFilter,
    hasFace: hasVisibleProxy,
    request: fetchWithCookies,
    startFileTransfer,
    probedFiles,
    addFileChunk,
    finishFile,
    setReceivedFiles,
    boxOnScreen,
    boxInParentFrame,
    takesManyFiles: (/** @type {number} */ id) => nodeById(id).multiple,
    listensForDrop,
    startFileDrop,
    acceptsFileDrop,
    dropReceivedFiles,
    stopFileDrop,
    hasSelection: () => `${getSelection()}` !== "",
    title: () => document.title,
    contentType: () => document.contentType,
    embeddedAddress: (/** @type {number} */ id) => {
      const el = /** @type {any} */ (elementOf(id));
      return el.matches("embed, iframe, frame") ? el.src : el.matches("object") ? el.data : "";
    },
    screenSize: () => [innerWidth, innerHeight, devicePixelRatio],
  };
  return {
    node: nodeById,
    number: (/** @type {Node} */ node) => identityOf(node).id,
    /** @param {string} call @param {unknown[]} args */
    async run(call, args) {
      clearCaches();
      if (unsent.length) emit();
      try {
        return JSON.stringify({ value: await calls[call](...args) });
      } catch (error) {
        if (error instanceof Problem) return JSON.stringify(error);
        throw error;
      } finally {
        clearCaches();
      }
    },
  };
}
