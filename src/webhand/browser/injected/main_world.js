// Runs in the page's own world, before the page. It reports what the isolated world cannot see:
// which timers and requests an action started, which elements listen, and closed shadow roots.
// The two worlds talk through events on `performance`, so the page gains no global and no attribute.
// A wrapper passes on `this`, arguments, results and errors as they are, and calls no code of the page's.

import { watchExceptions } from "./exceptions.js";
import { answerPicker, cancelPicker } from "./file_pickers.js";
import { callsUnknownCode, effectOfCallback } from "./timer_source.js";
/** @import { TimerEffect } from "./timer_source.js" */

/** @param {string} channel */
export function installHooks(channel) {
  /** Milliseconds. An action always waits for a timer up to this long. */
  const LONGEST_TIMER = 500;
  /** An action waits for a timer up to this long if typing started it, or if the page has not changed yet. */
  const LONGEST_PAUSE = 2000;
  /** A timer shorter than this only defers work, as frameworks do. It is not counted as a debounce. */
  const SHORTEST_PAUSE = 100;
  /** The longest timers that may still send a write: a window for "Undo", and an autosave. */
  const LONGEST_DELAYED_WRITE = 10000;
  const LONGEST_AUTOSAVE = 30000;
  // Each chain of callbacks has a budget of milliseconds, from which every timer and request takes its cost.
  // Once the budget is spent the action stops waiting for the chain, so a polling loop cannot hold it for ever.
  const ACTION_WAIT_BUDGET = 1500;
  const LOAD_WAIT_BUDGET = 500;
  const REQUEST_COST = 150;
  /** How many different exceptions are reported for one action. */
  const MOST_EXCEPTIONS = 3;

  // Keep the originals, because the page may replace any of them later.
  const bus = performance;
  const { apply } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { CustomEvent, Document, Element, EventSource, FocusEvent, HTMLMediaElement } = window;
  const { IDBRequest, Request, Response, URL, WebSocket, setTimeout } = window;
  const sourceOf = Function.prototype.toString;
  const currentEvent = /** @type {() => Event | undefined} */ (Object.getOwnPropertyDescriptor(window, "event")?.get);

  /**
   * @typedef {object} Cause What led to a callback.
   * @property {number} actionId The action's number: 0 for the page's own loading, -1 for background work.
   * @property {number} waitBudgetMs What is left of this chain's budget. Below 0, the chain is not waited for.
   * @property {boolean} [drawing] It is an animation frame.
   * @property {number} [pauses] How many timers of SHORTEST_PAUSE or more lie between the action and it.
   * @property {boolean} [answered] It follows the reply to a request.
   *
   * @typedef {object} Work A timer, request or other task that has not finished.
   * @property {boolean} awaited Whether the action waits for it.
   * @property {string} label
   * @property {number} delay Of a timer.
   * @property {TimerEffect} [effect] Of a long timer that an action set to run once.
   * @property {Cause} from
   */
  /** @type {Cause} */
  const BACKGROUND = { actionId: -1, waitBudgetMs: 0 };
  /** @type {Cause} The action under way; at first, the page's own loading. */
  let action = { actionId: 0, waitBudgetMs: LOAD_WAIT_BUDGET };
  /** The last action that typed, and whether the page has changed after a pause since its last key. */
  let typing = { actionId: NaN, reacted: false };
  /** @type {Cause} The cause of a `postMessage` to this window is unknown, so all of them share one budget. */
  let windowMessageCause = { ...action };
  /** @type {Cause | null} The cause of the callback that is running, if we wrapped that callback. */
  let running = null;
  /** @type {WeakMap<EventTarget, Cause>} The cause of a script, or of the events that a request or socket gets. */
  const sources = new WeakMap();
  /** @type {Set<Work>} What the action has started that has not finished. */
  const work = new Set();
  /** @type {Set<{label: string}>} Unanswered writes of any action. A timer that may yet send one has no label. */
  const writes = new Set();
  let sentMessage = false;
  /** @type {"" | "toast" | "progress"} What the action's message is, as the isolated world last told us. */
  let message = "";

  /** @param {string} type @param {unknown} [detail] */
  const send = (type, detail) => apply(dispatch, bus, [new CustomEvent(channel + type, { detail })]);
  /** @param {string} type @param {EventTarget} node */
  const report = (type, node) => apply(dispatch, bus, [new FocusEvent(channel + type, { relatedTarget: node })]);
  /** @param {string} type @param {(event: any) => void} handler */
  const on = (type, handler) => apply(listen, bus, [channel + type, handler]);

  on("begin", () => {
    action = { actionId: action.actionId + 1, waitBudgetMs: ACTION_WAIT_BUDGET };
    windowMessageCause = { ...action, waitBudgetMs: LOAD_WAIT_BUDGET };
    work.clear();
    for (const script of document.scripts) sources.set(script, BACKGROUND); // some may still be loading
    sentMessage = false;
  });
  on("message", (event) => (message = event.detail));
  on("foreign", (event) => sources.set(event.relatedTarget, BACKGROUND));
  on("working", () => send("answer", work.size > 0));
  on("busy", () => send("answer", isBusy()));
  // The isolated world asks this after each batch of mutations, to learn what caused them.
  on("whose", () => {
    if (running?.actionId === typing.actionId && (running.pauses || running.answered)) typing.reacted = true;
    send(
      "answer",
      !running || running.actionId === action.actionId ? "action" : running.drawing ? "frame" : "background",
    );
  });
  on("report", () => {
    const all = [...work];
    send("answer", {
      pending: all
        .filter(({ awaited, label }) => awaited || (label && action.actionId))
        .map(({ label, awaited }) => [label, awaited]),
      timers: all.filter(({ awaited, delay }) => !awaited && delay).map(({ delay }) => delay),
      debouncing: all.some(isDebounce),
      delaying: all.some(isDelayedWork),
      paused: all.some(isPause),
      sentMessage,
    });
  });
  on("awaitDebounces", () => work.forEach((task) => (task.awaited ||= isDebounce(task))));
  on("awaitDelays", () => work.forEach((task) => (task.awaited ||= isDelayedWork(task))));
  on("awaitPauses", () => work.forEach((task) => (task.awaited ||= isPause(task))));
  on("writes", () =>
    send(
      "answer",
      [...writes].map(({ label }) => label),
    ),
  );
  on("forgetWrites", () => writes.clear());

  const TYPED_KEY = /^(.|Unidentified|Backspace|Delete)$/u;
  /** @param {KeyboardEvent} event */
  function noticeKey({ isTrusted, key }) {
    if (isTrusted && TYPED_KEY.test(key)) typing = { actionId: action.actionId, reacted: false };
  }
  apply(listen, window, ["keydown", noticeKey, true]);

  /** A timer that is too long to wait for without a reason. @param {Work} task */
  const isPause = ({ awaited, delay, from }) =>
    !awaited && delay > LONGEST_TIMER && delay <= LONGEST_PAUSE && from.waitBudgetMs >= 0;

  /** @param {Work} task */
  const isDebounce = (task) => isPause(task) && followsTyping(task.from);

  /** Whether a timer may bring the action's result, as opposed to hiding a toast or polling. @param {Work} task */
  function isDelayedWork(task) {
    if (!isPause(task) || !task.effect) return false;
    // Behind "Loading…", even a timer that only removes something may be what reveals the result.
    if (message === "progress" || task.effect === "shows") return true;
    if (task.effect === "hides" || (task.from.pauses ?? 0) > 2) return false;
    // Some timer has to hide a toast. Unless another one plainly does, it is taken to be the longest.
    const mayHideToast = (/** @type {Work} */ other) =>
      other.effect === "hides" || (other.effect === "unknown" && other.delay > task.delay);
    return message !== "toast" || [...work].some(mayHideToast);
  }

  /**
   * Whether typing started a timer. A debounce may set a second timer for the rest of its pause. That differs from
   * a toast's timer in that the page has not changed in between.
   * @param {Cause} timer
   */
  const followsTyping = ({ actionId, pauses = 0, answered }) =>
    actionId === typing.actionId && !answered && pauses <= (typing.reacted ? 1 : 2);

  /**
   * Whether a timer could be holding back a write of the action's.
   * @param {Cause} from @param {number} delay @param {Function} callback
   */
  function mayWrite(from, delay, callback) {
    if (from.actionId <= 0 || from.waitBudgetMs < 0) return false;
    const typed = followsTyping(from);
    const longest = typed ? LONGEST_AUTOSAVE : from.answered ? LONGEST_PAUSE : LONGEST_DELAYED_WRITE;
    const polls = !typed && (from.pauses ?? 0) > 2;
    if (delay > longest || polls) return false;
    return delay <= LONGEST_TIMER || callsUnknownCode(apply(sourceOf, callback, []));
  }

  /** Record a write as unanswered. Returns the function to call when it has been answered. @param {string} label */
  function trackWrite(label) {
    const write = { label };
    writes.add(write);
    return () => void (writes.delete(write) && send("written"));
  }

  function isBusy() {
    for (const { awaited } of work) if (awaited) return true;
    return false;
  }

  /** What led to the code that is running. When in doubt, the action did. */
  function currentCause() {
    if (running) return running;
    const event = apply(currentEvent, window, []);
    if (!event?.target) return sources.get(document.currentScript ?? bus) ?? action;
    const { type, target } = event;
    if (type === "message") return target === window ? windowMessageCause : causeOfMessage(event);
    if (type === "animationiteration" || target instanceof HTMLMediaElement || target instanceof EventSource)
      return BACKGROUND;
    return sources.get((target instanceof IDBRequest && target.transaction) || target) ?? action;
  }

  /** @param {number} cost @returns {Cause} */
  function childCause(cost) {
    const parent = currentCause();
    const waitBudgetMs = parent.waitBudgetMs - cost;
    if (parent === windowMessageCause && cost < Infinity) windowMessageCause.waitBudgetMs = waitBudgetMs;
    return { actionId: parent.actionId, waitBudgetMs, pauses: parent.pauses, answered: parent.answered };
  }

  /**
   * Make `from` the running cause. It lasts for 200 microtasks, to cover the code that follows an `await`.
   * @param {Cause} from
   */
  async function enter(from) {
    const entry = (running = { ...from });
    for (let hops = 200; hops && running === entry; hops--) await undefined;
    if (running === entry) running = null;
  }

  /**
   * Record a task, if the current action caused it. Returns the function to call when the task has finished.
   * @param {Cause} from @param {{label?: string, delay?: number, effect?: TimerEffect, timeoutMs?: number}} about
   *   `timeoutMs` is for a task that may never finish: after that time it is no longer waited for.
   */
  function track(from, { label = "", delay = 0, effect, timeoutMs = 0 }) {
    if (from.actionId !== action.actionId) return () => {};
    const task = { awaited: from.waitBudgetMs >= 0 && delay <= LONGEST_TIMER, label, delay, effect, from };
    const finish = () => void (work.delete(task) && task.awaited && !isBusy() && send("idle"));
    if (task.awaited || !timeoutMs) work.add(task);
    if (task.awaited && timeoutMs) apply(setTimeout, window, [finish, timeoutMs]);
    return finish;
  }

  /** @type {WeakMap<Function, Function>} The native function behind each proxy. */
  const natives = new WeakMap();

  /**
   * Replace a method with a proxy, which keeps the function's name and length.
   * @param {any} owner @param {string} name @param {(native: Function, self: any, args: any[]) => any} trap
   */
  function wrap(owner, name, trap) {
    const native = owner?.[name];
    if (native) natives.set((owner[name] = new Proxy(native, { apply: trap })), native);
  }
  // Libraries tell a native function from a polyfill by its source text, so a proxy must give the native's.
  const nativeOf = natives.get.bind(natives);
  wrap(Function.prototype, "toString", (native, self, args) => apply(native, nativeOf(self) ?? self, args));

  /**
   * Run `callback` after each call of a method that does not throw.
   * @param {any} owner @param {string} name @param {(self: any, args: any[], result: any) => unknown} callback
   */
  function afterCall(owner, name, callback) {
    wrap(owner, name, (native, self, args) => {
      const result = apply(native, self, args);
      callback(self, args, result);
      return result;
    });
  }

  /**
   * @param {object} prototype @param {string} name @param {"get" | "set"} part
   * @param {Parameters<typeof afterCall>[2]} callback
   */
  function afterAccess(prototype, name, part, callback) {
    const property = Object.getOwnPropertyDescriptor(prototype, name);
    afterCall(property, part, callback);
    if (property) Object.defineProperty(prototype, name, property);
  }

  /** @param {unknown} value */
  const numberIn = (value) => (typeof value === "number" || typeof value === "string" ? +value || 0 : 0);

  /**
   * What follows a long timer of the page's own loading is background work.
   * @param {number} delay @param {number} cost
   */
  function timerCause(delay, cost) {
    const from = childCause(delay > (currentCause().actionId ? LONGEST_AUTOSAVE : LONGEST_TIMER) ? Infinity : cost);
    if (delay >= SHORTEST_PAUSE) from.pauses = (from.pauses ?? 0) + 1;
    return from;
  }

  /**
   * @param {string} start @param {string} stop void>} live By their ids. =>
   * @param {Map<number, () => void>} live For each timer's id, what ends its tracking. => void>} live By their ids.
   */
  function watchTimer(start, stop, live) {
    const [timed, repeats] = [start.startsWith("set"), start === "setInterval"];
    wrap(window, start, (native, self, args) => {
      const callback = args[0];
      if (typeof callback !== "function") return apply(native, self, args);
      const delay = timed ? numberIn(args[1]) : 16;
      const cost = Math.min(Math.max(delay, action.actionId ? 10 : 50), LONGEST_TIMER);
      const from = timerCause(delay, repeats && !action.actionId ? Infinity : cost);
      from.drawing = !timed;
      args[0] = /** @this {unknown} @param {unknown[]} given */ function (...given) {
        enter(from);
        if (repeats) from.waitBudgetMs -= delay > LONGEST_TIMER ? Infinity : cost;
        try {
          return apply(callback, this, given);
        } finally {
          if (!repeats || from.waitBudgetMs < 0) end(id);
        }
      };
      const id = apply(native, self, args);
      if (delay > LONGEST_AUTOSAVE) return id;
      const mayAct = timed && mayWrite(from, delay, callback);
      const isDelay = from.actionId > 0 && delay > LONGEST_TIMER && !repeats;
      const effect = isDelay ? effectOfCallback(apply(sourceOf, callback, []), args[2]) : undefined;
      // These two may never fire: an iframe off screen gets no animation frames, and a busy page is never idle.
      const finish = track(from, timed ? { delay, effect } : { timeoutMs: LONGEST_TIMER });
      const written = mayAct ? trackWrite("") : null;
      live.set(id, () => (finish(), written?.()));
      return id;
    });
    afterCall(window, stop, (_, args) => end(numberIn(args[0])));
    /** @param {number} id */
    const end = (id) => (live.get(id)?.(), live.delete(id));
  }
  const timers = new Map();
  watchTimer("setTimeout", "clearTimeout", timers);
  watchTimer("setInterval", "clearInterval", timers);
  watchTimer("requestAnimationFrame", "cancelAnimationFrame", new Map());
  watchTimer("requestIdleCallback", "cancelIdleCallback", new Map());

  /** @param {unknown} method @param {unknown} url */
  function labelOf(method, url) {
    const address = typeof url === "string" ? URL.parse(url, document.baseURI) : url instanceof URL ? url : null;
    return `${typeof method === "string" ? method.toUpperCase() : "GET"} ${address?.href ?? "a request"}`;
  }

  /**
   * Track a request. `done` takes its status, 0 for a failure, or nothing if there is no status to report.
   * @param {string} label
   */
  function request(label, cost = REQUEST_COST) {
    const asked = childCause(0);
    const finish = track(asked, { label });
    const caused = asked.actionId > 0 && asked.waitBudgetMs >= 0;
    const write = caused && /^(POST|PUT|PATCH|DELETE) /.test(label);
    const written = write ? trackWrite(label) : null;
    const reported = write || (asked.actionId === action.actionId && asked.waitBudgetMs >= 0);
    /** @param {number} [status] */
    function done(status) {
      if (reported && status !== undefined)
        send("event", { kind: "request", label, status, write, current: asked.actionId === action.actionId });
      finish();
      written?.();
    }
    return { from: { ...childCause(cost), answered: asked.answered || cost === REQUEST_COST }, done };
  }

  /**
   * Return a promise that settles as the native one does, so that a rejection is still the page's to handle.
   * @param {Promise<any>} promise @param {{from: Cause, done: (status?: number) => void}} tracked @param {boolean}
   * [reportsStatus]
   */
  async function after(promise, { from, done }, reportsStatus) {
    try {
      const value = await promise;
      enter(from);
      done(reportsStatus && value.type !== "opaque" && value.type !== "opaqueredirect" ? value.status : undefined);
      return value;
    } catch (error) {
      const failed = error instanceof TypeError; // else it was aborted, by whatever is running now
      if (failed || !apply(currentEvent, window, [])) enter(running ?? from);
      done(reportsStatus && failed ? 0 : undefined);
      throw error;
    }
  }

  wrap(window, "fetch", (native, self, args) => {
    const promise = apply(native, self, args);
    const [input, init] = [args[0] instanceof Request ? args[0] : { url: args[0], method: "GET" }, args[1]];
    const method = init && typeof init === "object" ? Object.getOwnPropertyDescriptor(init, "method")?.value : null;
    return after(promise, request(labelOf(method ?? input.method, input.url)), true);
  });
  /** @param {any} owner @param {string} names @param {(self: any) => string} label @param {number} cost */
  function watchPromises(owner, names, label, cost) {
    for (const name of names.split(" "))
      wrap(owner, name, (native, self, args) => after(apply(native, self, args), request(label(self), cost)));
  }
  const READERS = "json text blob arrayBuffer formData bytes";
  watchPromises(Response.prototype, READERS, (self) => `the reply from ${self instanceof Response && self.url}`, 0);
  watchPromises(Blob.prototype, READERS, () => "the reading of a file", 10);
  watchPromises(ReadableStreamDefaultReader.prototype, "read", () => "a streamed reply", 50);
  const CIPHERS = "encrypt decrypt sign verify digest generateKey deriveKey deriveBits importKey exportKey";
  watchPromises(window.SubtleCrypto?.prototype, CIPHERS, () => "a computation", 10);
  watchPromises(window.CacheStorage?.prototype, "open match keys delete", () => "the page's cache", 10);
  watchPromises(window.Cache?.prototype, "add addAll put match keys delete", () => "the page's cache", 10);
  watchPromises(window, "createImageBitmap", () => "the reading of a picture", 10);

  /**
   * Wrap the callback in `args[0]` so that it runs with `from` as its cause.
   * @param {any[]} args @param {Cause} from
   */
  function bindCause(args, from) {
    const callback = args[0];
    if (typeof callback === "function")
      args[0] = (/** @type {unknown[]} */ ...given) => (enter(from), apply(callback, undefined, given));
  }
  wrap(/** @type {any} */ (window).Scheduler?.prototype, "postTask", (native, self, args) => {
    const delay = numberIn(Object.getOwnPropertyDescriptor(args[1] ?? {}, "delay")?.value);
    const from = timerCause(delay, Math.min(Math.max(delay, 10), LONGEST_TIMER));
    const finish = track(from, { delay });
    bindCause(args, from);
    return after(apply(native, self, args), { from, done: finish });
  });
  // The page changes only a frame or two later, and takes no input until the transition is over.
  wrap(Document.prototype, "startViewTransition", (native, self, args) => {
    const from = childCause(REQUEST_COST);
    bindCause(args, from);
    const transition = apply(native, self, args);
    const finish = track(from, { timeoutMs: 2 * LONGEST_TIMER });
    transition.finished.then(finish, finish);
    return transition;
  });

  /** @type {WeakMap<XMLHttpRequest, {label: string, done?: (status?: number) => void}>} */
  const opened = new WeakMap();
  afterCall(XMLHttpRequest.prototype, "open", (self, args) => {
    opened.get(self)?.done?.();
    opened.set(self, { label: labelOf(args[0], args[1]) });
  });
  wrap(XMLHttpRequest.prototype, "send", (native, self, args) => {
    const record = opened.get(self);
    if (!record || record.done) return apply(native, self, args);
    const { from, done } = request(record.label);
    record.done = done;
    sources.set(self, from);
    // The page's listeners run first and may reuse the object for a new request, which has its own record.
    for (const type of ["load", "error", "timeout", "abort"]) {
      const ended = () => opened.get(self) === record && done(type === "abort" ? undefined : self.status);
      apply(listen, self, [type, ended, { once: true }]);
    }
    try {
      return apply(native, self, args);
    } catch (error) {
      done(0);
      throw error;
    }
  });

  /** @type {WeakMap<EventTarget, {from: Cause, finish: () => void}[]>} Messages that have yet to be answered. */
  const unanswered = new WeakMap();
  /** @type {WeakMap<Event, Cause>} */
  const answers = new WeakMap();

  /**
   * Treat a message as the reply to the oldest unanswered one. The result is cached, because the page's listener may
   * need it before ours has run.
   * @param {Event} event
   */
  function causeOfMessage(event) {
    if (!answers.has(event)) {
      const asked = event.target && unanswered.get(event.target)?.shift();
      answers.set(event, asked?.from ?? BACKGROUND);
      asked?.finish();
    }
    return answers.get(event) ?? BACKGROUND;
  }

  /** Wait a little for the target's next message. @param {EventTarget} target @param {number} cost */
  function expectMessage(target, cost) {
    const from = childCause(cost);
    if (from.actionId !== action.actionId) return;
    const earlier = (unanswered.get(target) ?? []).filter((one) => one.from.actionId === from.actionId).slice(-100);
    unanswered.set(target, [...earlier, { from, finish: track(from, { timeoutMs: LONGEST_TIMER }) }]);
    apply(listen, target, ["message", causeOfMessage]);
  }
  afterCall(WebSocket.prototype, "send", (self) => {
    sentMessage ||= currentCause().actionId === action.actionId;
    expectMessage(self, REQUEST_COST);
  });
  afterCall(Worker.prototype, "postMessage", (self) => expectMessage(self, REQUEST_COST));

  /** Wait a little for an event. @param {EventTarget} target @param {string} type */
  function expect(target, type) {
    const from = childCause(10);
    if (target !== window) sources.set(target, from);
    apply(listen, target, [type, track(from, { timeoutMs: LONGEST_TIMER }), { once: true }]);
  }
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer"])
    afterCall(FileReader.prototype, name, (self) => expect(self, "loadend"));
  afterCall(IDBDatabase.prototype, "transaction", (_, __, transaction) => expect(transaction, "complete"));
  afterCall(IDBFactory.prototype, "open", (_, __, opening) => expect(opening, "success"));
  for (const name of ["back", "forward", "go"]) afterCall(History.prototype, name, () => expect(window, "popstate"));
  afterAccess(Animation.prototype, "finished", "get", (self) => {
    if (self.playState === "running" && self.effect?.getComputedTiming().endTime <= LONGEST_TIMER)
      expect(self, "finish");
  });
  afterCall(window, "close", () => expect(window, "pagehide"));

  // Frameworks schedule their rendering by posting to a channel of their own.
  /** @type {WeakMap<MessagePort, MessagePort>} */
  const peers = new WeakMap();
  const ports = ["port1", "port2"].map((name) => Object.getOwnPropertyDescriptor(MessageChannel.prototype, name)?.get);
  for (const name of ["port1", "port2"]) {
    afterAccess(MessageChannel.prototype, name, "get", (self) => {
      const [one, other] = ports.map((port) => port && apply(port, self, []));
      peers.set(one, other).set(other, one);
    });
  }
  afterCall(MessagePort.prototype, "postMessage", (self) => expectMessage(peers.get(self) ?? self, 5));

  // Code that runs after a dialog closes belongs to the action that answered it, whatever opened the dialog.
  for (const name of ["confirm", "prompt"]) afterCall(window, name, () => enter(action));

  /** @type {[any, string, string][]} What a page can ask of the browser itself. Python words each for the model. */
  const browserRequests = [
    [window.Geolocation?.prototype, "getCurrentPosition watchPosition", "location"],
    [window.Notification, "requestPermission", "notifications"],
    [window.MediaDevices?.prototype, "getUserMedia getDisplayMedia", "camera"],
    [window, "print", "print"],
    [Navigator.prototype, "share", "share"],
    [window.Clipboard?.prototype, "write writeText", "copy"],
    [Element.prototype, "requestFullscreen", "fullscreen"],
  ];
  for (const [owner, names, what] of browserRequests)
    for (const name of names.split(" "))
      wrap(owner, name, (native, self, args) => (send("event", { kind: "asked", what }), apply(native, self, args)));

  /** @type {Set<string>} What has been reported since the action began, so that a loop cannot flood Python. */
  const thrown = new Set();
  on("begin", () => thrown.clear());
  watchExceptions((text, place) => {
    const { actionId, waitBudgetMs } = currentCause();
    const isBackground = actionId !== action.actionId || waitBudgetMs < 0 || (!actionId && window !== top);
    if (isBackground || thrown.has(text) || thrown.size >= MOST_EXCEPTIONS) return;
    thrown.add(text);
    send("event", { kind: "exception", text, place, loading: !actionId, traced: Boolean(running) });
  });
  // A page may prepare its content in `beforeprint`. Without a window, Chromium's `print` does not always send it.
  wrap(window, "print", (native, self, args) => {
    apply(dispatch, window, [new CustomEvent("beforeprint")]);
    send("print");
    apply(dispatch, window, [new CustomEvent("afterprint")]);
    return apply(native, self, args);
  });

  const pickerHooks = {
    tell: (/** @type {string} */ what) => send("event", { kind: "asked", what }),
    trackSave: () => track(childCause(10), { label: "the saving of a file", timeoutMs: LONGEST_DELAYED_WRITE }),
  };
  for (const name of /** @type {const} */ (["showOpenFilePicker", "showDirectoryPicker", "showSaveFilePicker"]))
    wrap(window, name, (native, self, args) => answerPicker(name, apply(native, self, args), args[0], pickerHooks));
  on("begin", cancelPicker);

  /** @param {unknown} source @returns {source is EventTarget} */
  const isConnecting = (source) => (source instanceof EventSource || source instanceof WebSocket) && !source.readyState;

  const PRESSES = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"];
  const HOVERS = ["mouseenter", "mouseover", "pointerenter"];
  const TYPING = ["input", "keydown", "keypress", "keyup"];
  /** @param {unknown} node @param {string} type */
  function listens(node, type) {
    // Wait for a connection that an action opens. One that opens during loading may never send anything.
    if (type === "message" && action.actionId && isConnecting(node))
      expect(node, node instanceof EventSource ? type : "open");
    if (node instanceof Element || node instanceof Document) {
      if (type === "change" || type === "input") report(type, node);
      if (TYPING.includes(type)) report("typing", node);
    }
    if (!(node instanceof Element)) return;
    if (PRESSES.includes(type)) report("press", node);
    else if (HOVERS.includes(type)) report("hover", node);
    else if (type === "drop" || type === "dragover") report("drop", node);
    else if (type === "wheel") report(type, node);
    else if (type === "gotpointercapture") report("root", node); // only a framework's root listens to everything
  }
  afterCall(EventTarget.prototype, "addEventListener", (self, args) => listens(self, args[0]));
  for (const { prototype } of [HTMLElement, SVGElement]) {
    for (const type of [...PRESSES, ...HOVERS, ...TYPING, "change", "drop", "dragover", "wheel"])
      afterAccess(prototype, "on" + type, "set", (self, args) => args[0] && listens(self, type));
  }
  for (const { prototype } of [EventSource, WebSocket])
    afterAccess(prototype, "onmessage", "set", (self, args) => args[0] && listens(self, "message"));
  afterCall(Element.prototype, "attachShadow", (_, __, root) => report("shadow", root));
}
