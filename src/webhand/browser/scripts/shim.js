// Runs in the page's own world, before the page. It reports what the isolated world cannot see:
// which timers and requests an action started, which elements listen, and closed shadow roots.
// The two worlds talk through events on `performance`, so the page gains no global and no attribute.
// A wrapper passes on `this`, arguments, results and errors as they are, and calls no code of the page's.

/** @param {string} channel */
function shim(channel) {
  const LONGEST_TIMER = 500;
  // How much waiting one chain of callbacks may ask for, so that a loop that an action starts ends the wait.
  const ACTION_CREDIT = 1500;
  const LOAD_CREDIT = 500;
  const REQUEST_COST = 150;

  // Taken now, since a page may replace any of them.
  const bus = performance;
  const { apply } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { CustomEvent, Document, Element, EventSource, FocusEvent, HTMLMediaElement } = window;
  const { IDBRequest, Request, Response, URL, WebSocket, setTimeout } = window;
  const currentEvent = /** @type {() => Event | undefined} */ (Object.getOwnPropertyDescriptor(window, "event")?.get);

  /** @typedef {{epoch: number, credit: number, drawing?: boolean}} Cause */
  /** @type {Cause} */
  const BACKGROUND = { epoch: -1, credit: 0 };
  /** @type {Cause} The action under way; at first, the page's own loading. */
  let action = { epoch: 0, credit: LOAD_CREDIT };
  /** @type {Cause} A message from a window may come of anything, so all of them share one credit. */
  let hearsay = { ...action };
  /** @type {Cause | null} The cause of the callback that is running, if it is one of ours. */
  let running = null;
  /** @type {WeakMap<EventTarget, Cause>} The cause of a script, or of the events that a request or socket gets. */
  const sources = new WeakMap();
  /** @type {Set<{awaited: boolean, label: string, delay: number}>} What the action has started and is not over. */
  const work = new Set();
  /** @type {[string, string | number][]} */
  let notes = [];

  /** @param {string} type @param {unknown} [detail] */
  const send = (type, detail) => apply(dispatch, bus, [new CustomEvent(channel + type, { detail })]);
  /** @param {string} type @param {EventTarget} node */
  const report = (type, node) => apply(dispatch, bus, [new FocusEvent(channel + type, { relatedTarget: node })]);
  /** @param {string} type @param {(event: any) => void} handler */
  const on = (type, handler) => apply(listen, bus, [channel + type, handler]);

  on("begin", () => {
    action = { epoch: action.epoch + 1, credit: ACTION_CREDIT };
    hearsay = { ...action, credit: LOAD_CREDIT };
    work.clear();
    for (const script of document.scripts) sources.set(script, BACKGROUND); // some may be on their way
    notes = notes.filter(([kind]) => kind === "request" || kind === "late").map(([, detail]) => ["late", detail]);
  });
  on("foreign", (event) => sources.set(event.relatedTarget, BACKGROUND));
  on("busy", () => send("answer", isBusy()));
  on("whose", () => {
    send("answer", !running || running.epoch === action.epoch ? "action" : running.drawing ? "frame" : "background");
  });
  on("report", () => {
    const pending = [];
    for (const { awaited, label, delay } of work) {
      if (awaited || (label && action.epoch)) pending.push(label);
      else if (delay) note("timer", delay);
    }
    send("answer", { pending, notes: notes.splice(0) });
  });

  /** @param {string} kind @param {string | number} detail */
  const note = (kind, detail) => notes.length < 20 && notes.push([kind, detail]);

  function isBusy() {
    for (const { awaited } of work) if (awaited) return true;
    return false;
  }

  /** What led to the code that is running. When in doubt, the action did. */
  function origin() {
    if (running) return running;
    const event = apply(currentEvent, window, []);
    if (!event?.target) return sources.get(document.currentScript ?? bus) ?? action;
    const { type, target } = event;
    if (type === "message") return target === window ? hearsay : causeOfMessage(event);
    if (type === "animationiteration" || target instanceof HTMLMediaElement || target instanceof EventSource)
      return BACKGROUND;
    return sources.get((target instanceof IDBRequest && target.transaction) || target) ?? action;
  }

  /** @param {number} cost @returns {Cause} */
  function cause(cost) {
    const parent = origin();
    const credit = parent.credit - cost;
    if (parent === hearsay && cost < Infinity) hearsay.credit = credit;
    return { epoch: parent.epoch, credit };
  }

  /** Code after an `await` runs in a later microtask, so the cause is kept for many of those. @param {Cause} from */
  async function enter(from) {
    const entry = (running = { ...from });
    for (let hops = 200; hops && running === entry; hops--) await undefined;
    if (running === entry) running = null;
  }

  /**
   * Count a piece of work as the action's, if it is. The function returned ends it.
   * @param {Cause} from @param {{label?: string, delay?: number, patience?: number}} about
   *   `patience` is for work that may never end: the milliseconds after which it is given up.
   */
  function track(from, { label = "", delay = 0, patience = 0 }) {
    if (from.epoch !== action.epoch) return () => {};
    const piece = { awaited: from.credit >= 0, label, delay };
    const finish = () => void (work.delete(piece) && piece.awaited && !isBusy() && send("idle"));
    if (piece.awaited || !patience) work.add(piece);
    if (piece.awaited && patience) apply(setTimeout, window, [finish, patience]);
    return finish;
  }

  /**
   * A proxy keeps the function's name, length and native look.
   * @param {any} owner @param {string} name @param {(native: Function, self: any, args: any[]) => any} trap
   */
  function wrap(owner, name, trap) {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply: trap });
  }

  /**
   * Hear of each call that succeeds.
   * @param {any} owner @param {string} name @param {(self: any, args: any[], result: any) => unknown} hear
   */
  function follow(owner, name, hear) {
    wrap(owner, name, (native, self, args) => {
      const result = apply(native, self, args);
      hear(self, args, result);
      return result;
    });
  }

  /** @param {object} prototype @param {string} name @param {"get" | "set"} part @param {Parameters<typeof follow>[2]} hear */
  function followProperty(prototype, name, part, hear) {
    const property = Object.getOwnPropertyDescriptor(prototype, name);
    follow(property, part, hear);
    if (property) Object.defineProperty(prototype, name, property);
  }

  /** @param {unknown} value */
  const numberIn = (value) => (typeof value === "number" || typeof value === "string" ? +value || 0 : 0);

  /** @param {string} start @param {string} stop @param {Map<number, () => void>} live By their ids. */
  function watchTimer(start, stop, live) {
    const [timed, repeats] = [start.startsWith("set"), start === "setInterval"];
    wrap(window, start, (native, self, args) => {
      const callback = args[0];
      if (typeof callback !== "function") return apply(native, self, args);
      const delay = timed ? numberIn(args[1]) : 16;
      const cost = Math.max(delay, action.epoch ? 10 : 50);
      const from = cause(delay > LONGEST_TIMER || (repeats && !action.epoch) ? Infinity : cost);
      from.drawing = !timed;
      args[0] = /** @this {unknown} @param {unknown[]} given */ function (...given) {
        enter(from);
        if (repeats) from.credit -= cost;
        try {
          return apply(callback, this, given);
        } finally {
          if (!repeats || from.credit < 0) end(id);
        }
      };
      const id = apply(native, self, args);
      // A frame that is off screen draws nothing, and a busy page is never idle.
      if (delay <= 30000) live.set(id, track(from, timed ? { delay } : { patience: LONGEST_TIMER }));
      return id;
    });
    follow(window, stop, (_, args) => end(numberIn(args[0])));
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

  /** Track a request. `done` takes its status, 0 for a failure, or nothing if that is no news. @param {string} label */
  function request(label, cost = REQUEST_COST) {
    const asked = cause(0);
    const finish = track(asked, { label });
    const heeded = asked.epoch === action.epoch && asked.credit >= 0;
    /** @param {number} [status] */
    function done(status) {
      if (heeded && status !== undefined) note(asked.epoch === action.epoch ? "request" : "late", `${status} ${label}`);
      finish();
    }
    return { from: cause(cost), done };
  }

  /**
   * The page gets a promise that ends as the native one does, so that a rejection stays its own to handle.
   * @param {Promise<any>} promise @param {ReturnType<typeof request>} tracked @param {boolean} [noted]
   */
  async function after(promise, { from, done }, noted) {
    try {
      const value = await promise;
      enter(from);
      done(noted && value.type !== "opaque" && value.type !== "opaqueredirect" ? value.status : undefined);
      return value;
    } catch (error) {
      const failed = error instanceof TypeError; // else it was aborted, by whatever is running now
      if (failed || !apply(currentEvent, window, [])) enter(running ?? from);
      done(noted && failed ? 0 : undefined);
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

  /** Have a callback that the browser will call count as `from`'s. @param {any[]} args @param {Cause} from */
  function entrust(args, from) {
    const callback = args[0];
    if (typeof callback === "function")
      args[0] = (/** @type {unknown[]} */ ...given) => (enter(from), apply(callback, undefined, given));
  }
  wrap(/** @type {any} */ (window).Scheduler?.prototype, "postTask", (native, self, args) => {
    const delay = numberIn(Object.getOwnPropertyDescriptor(args[1] ?? {}, "delay")?.value);
    const from = cause(delay > LONGEST_TIMER ? Infinity : Math.max(delay, 10));
    const finish = track(from, { delay });
    entrust(args, from);
    return after(apply(native, self, args), { from, done: finish });
  });
  // The page changes only a frame or two later, and takes no input until the transition is over.
  wrap(Document.prototype, "startViewTransition", (native, self, args) => {
    const from = cause(REQUEST_COST);
    entrust(args, from);
    const transition = apply(native, self, args);
    const finish = track(from, { patience: 2 * LONGEST_TIMER });
    transition.finished.then(finish, finish);
    return transition;
  });

  /** @type {WeakMap<XMLHttpRequest, {label: string, done?: (status?: number) => void}>} */
  const opened = new WeakMap();
  follow(XMLHttpRequest.prototype, "open", (self, args) => {
    opened.get(self)?.done?.();
    opened.set(self, { label: labelOf(args[0], args[1]) });
  });
  wrap(XMLHttpRequest.prototype, "send", (native, self, args) => {
    const record = opened.get(self);
    if (!record || record.done) return apply(native, self, args);
    const { from, done } = request(record.label);
    record.done = done;
    sources.set(self, from);
    // The page's listeners come first, and may send it anew: that sending is another record.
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

  /** A message comes of the oldest that awaits one. The page's listener may ask before ours. @param {Event} event */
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
    const from = cause(cost);
    if (from.epoch !== action.epoch) return;
    const earlier = (unanswered.get(target) ?? []).filter((one) => one.from.epoch === from.epoch).slice(-100);
    unanswered.set(target, [...earlier, { from, finish: track(from, { patience: LONGEST_TIMER }) }]);
    apply(listen, target, ["message", causeOfMessage]);
  }
  follow(WebSocket.prototype, "send", (self) => expectMessage(self, REQUEST_COST));
  follow(Worker.prototype, "postMessage", (self) => expectMessage(self, REQUEST_COST));

  /** Wait a little for an event. @param {EventTarget} target @param {string} type */
  function expect(target, type) {
    const from = cause(10);
    if (target !== window) sources.set(target, from);
    apply(listen, target, [type, track(from, { patience: LONGEST_TIMER }), { once: true }]);
  }
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer"])
    follow(FileReader.prototype, name, (self) => expect(self, "loadend"));
  follow(IDBDatabase.prototype, "transaction", (_, __, transaction) => expect(transaction, "complete"));
  follow(IDBFactory.prototype, "open", (_, __, opening) => expect(opening, "success"));
  for (const name of ["back", "forward", "go"]) follow(History.prototype, name, () => expect(window, "popstate"));
  followProperty(Animation.prototype, "finished", "get", (self) => {
    if (self.playState === "running" && self.effect?.getComputedTiming().endTime <= LONGEST_TIMER)
      expect(self, "finish");
  });
  follow(window, "close", () => expect(window, "pagehide"));

  // Frameworks schedule their rendering by posting to a channel of their own.
  /** @type {WeakMap<MessagePort, MessagePort>} */
  const peers = new WeakMap();
  const ports = ["port1", "port2"].map((name) => Object.getOwnPropertyDescriptor(MessageChannel.prototype, name)?.get);
  for (const name of ["port1", "port2"]) {
    followProperty(MessageChannel.prototype, name, "get", (self) => {
      const [one, other] = ports.map((port) => port && apply(port, self, []));
      peers.set(one, other).set(other, one);
    });
  }
  follow(MessagePort.prototype, "postMessage", (self) => expectMessage(peers.get(self) ?? self, 5));

  // What follows a dialog comes of the answer, whatever opened it.
  for (const name of ["confirm", "prompt"]) follow(window, name, () => enter(action));

  /** @type {[any, string, string][]} */
  const permissions = [
    [window.Geolocation?.prototype, "getCurrentPosition", "location"],
    [window.Geolocation?.prototype, "watchPosition", "location"],
    [window.Notification, "requestPermission", "notifications"],
    [window.MediaDevices?.prototype, "getUserMedia", "the camera or microphone"],
  ];
  for (const [owner, name, what] of permissions) follow(owner, name, () => note("permission", what));

  /** @param {unknown} source @returns {source is EventTarget} */
  const isConnecting = (source) => (source instanceof EventSource || source instanceof WebSocket) && !source.readyState;

  const PRESSES = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"];
  const HOVERS = ["mouseenter", "mouseover", "pointerenter"];
  const TYPING = ["input", "keydown", "keypress", "keyup"];
  /** @param {unknown} node @param {string} type */
  function listens(node, type) {
    // A connection that the action opens. One that a page opens while loading may well stay silent.
    if (type === "message" && action.epoch && isConnecting(node))
      expect(node, node instanceof EventSource ? type : "open");
    if (node instanceof Element || node instanceof Document) {
      if (type === "change" || type === "input") report(type, node);
      if (TYPING.includes(type)) report("typing", node);
    }
    if (!(node instanceof Element)) return;
    if (PRESSES.includes(type)) report("press", node);
    else if (HOVERS.includes(type)) report("hover", node);
    else if (type === "drop" || type === "wheel") report(type, node);
    else if (type === "gotpointercapture") report("root", node); // only a framework's root listens to everything
  }
  follow(EventTarget.prototype, "addEventListener", (self, args) => listens(self, args[0]));
  for (const { prototype } of [HTMLElement, SVGElement]) {
    for (const type of [...PRESSES, ...HOVERS, ...TYPING, "change", "drop", "wheel"])
      followProperty(prototype, "on" + type, "set", (self, args) => args[0] && listens(self, type));
  }
  for (const { prototype } of [EventSource, WebSocket])
    followProperty(prototype, "onmessage", "set", (self, args) => args[0] && listens(self, "message"));
  follow(Element.prototype, "attachShadow", (_, __, root) => report("shadow", root));
}
