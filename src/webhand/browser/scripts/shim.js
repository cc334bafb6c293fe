// Runs in the page's own world, before the page. It reports what the isolated world cannot see:
// which timers and requests an action started, which elements listen, and closed shadow roots.
// The two worlds talk through events on `performance`, so the page gains no global and no attribute.

/** @param {string} channel */
function shim(channel) {
  const LONGEST_TIMER = 500;
  // How much waiting one chain of callbacks may ask for, so that a loop that an action starts ends the wait.
  const ACTION_CREDIT = 1500;
  const LOAD_CREDIT = 500;

  const bus = performance;
  const { apply } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { CustomEvent, FocusEvent, queueMicrotask, Promise } = window;
  const stringify = JSON.stringify;

  /** @typedef {{epoch: number, credit: number}} Cause */
  /** @type {Cause} */
  const BACKGROUND = { epoch: -1, credit: 0 };
  /** @type {Cause} The action under way; at first, the page's own loading. */
  let action = { epoch: 0, credit: LOAD_CREDIT };
  let epochs = 0;
  /** @type {Cause | null} The cause of the callback that is running, if it is one of ours. */
  let running = null;
  let entries = 0;
  /** @type {Map<unknown, string>} */
  const pending = new Map();
  /** @type {[string, string | number][]} */
  let notes = [];

  /** @param {Event} event */
  const send = (event) => apply(dispatch, bus, [event]);
  /** @param {string} type @param {EventTarget} node */
  const report = (type, node) => send(new FocusEvent(channel + type, { relatedTarget: node }));
  /** @param {string} type @param {() => void} handler */
  const on = (type, handler) => apply(listen, bus, [channel + type, handler]);

  on("begin", () => {
    action = { epoch: ++epochs, credit: ACTION_CREDIT };
    pending.clear();
    notes = [];
  });
  on("ask", () => {
    send(new CustomEvent(channel + "answer", { detail: stringify({ pending: [...pending.values()], notes }) }));
  });

  /** What led to the code that is running. When in doubt, the action did. @param {number} cost */
  function cause(cost) {
    const event = window.event;
    const pushed = event instanceof MessageEvent && event.target !== window;
    const parent = running ?? (pushed || event?.type === "animationiteration" ? BACKGROUND : action);
    return { epoch: parent.epoch, credit: parent.credit - cost };
  }
  /** @param {Cause} from */
  const awaited = (from) => from.epoch === action.epoch && from.credit >= 0;

  /** Code after an `await` runs in a later microtask, so the cause is kept for some of those. @param {Cause} from */
  function enter(from) {
    running = from;
    const entry = ++entries;
    let hops = 24;
    const hop = () => {
      if (entry !== entries) return;
      if (hops--) queueMicrotask(hop);
      else running = null;
    };
    queueMicrotask(hop);
  }

  /** @param {unknown} key */
  function finish(key) {
    if (pending.delete(key) && !pending.size) send(new CustomEvent(channel + "idle"));
  }

  /** @param {Cause} from @param {string} kind @param {string | number} detail */
  function note(from, kind, detail) {
    if (from.epoch === action.epoch && notes.length < 20) notes.push([kind, detail]);
  }

  /**
   * A proxy keeps the function's name, length and native look.
   * @param {any} owner @param {string} name @param {(native: Function, self: any, args: any[]) => any} trap
   */
  function wrap(owner, name, trap) {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply: trap });
  }

  /** @param {string} start @param {string} stop @param {string} kind @param {boolean} repeats */
  function watchTimer(start, stop, kind, repeats) {
    wrap(window, start, (native, self, [callback, ...rest]) => {
      if (typeof callback !== "function") return apply(native, self, [callback, ...rest]);
      const delay = kind === "timer" ? Number(rest[0]) || 0 : 16;
      const cost = Math.max(delay, action.epoch ? 10 : 50);
      const from = cause(delay > LONGEST_TIMER || (repeats && !action.epoch) ? Infinity : cost);
      const id = apply(native, self, [
        /** @this {unknown} @param {unknown[]} args */
        function (...args) {
          enter({ ...from });
          if (repeats) from.credit -= cost;
          try {
            return apply(callback, this, args);
          } finally {
            if (!repeats || from.credit < 0) finish(kind + id);
          }
        },
        ...rest,
      ]);
      if (awaited(from)) pending.set(kind + id, "");
      else if (delay > LONGEST_TIMER && delay <= 30000) note(from, "timer", delay);
      return id;
    });
    wrap(window, stop, (native, self, args) => {
      finish(kind + args[0]);
      return apply(native, self, args);
    });
  }
  watchTimer("setTimeout", "clearTimeout", "timer", false);
  watchTimer("setInterval", "clearInterval", "timer", true);
  watchTimer("requestAnimationFrame", "cancelAnimationFrame", "frame", false);
  watchTimer("requestIdleCallback", "cancelIdleCallback", "idle", false);

  /** Count a request as pending; the function returned ends it. @param {string} label */
  function request(label) {
    const from = cause(0);
    const key = {};
    if (awaited(from)) pending.set(key, label);
    from.credit -= 150;
    return /** @param {number} [status] */ (status) => {
      enter(from);
      if (status !== undefined) note(from, "request", `${status} ${label}`);
      finish(key);
    };
  }
  /** @param {unknown} method @param {unknown} url */
  const label = (method, url) => `${method ?? "GET"}`.toUpperCase() + " " + URL.parse(`${url}`, document.baseURI);

  /** @param {Promise<any>} promise @param {(value?: any, failed?: unknown) => void} done */
  const after = (promise, done) =>
    new Promise((resolve, reject) =>
      promise.then(
        (value) => (done(value), resolve(value)),
        (error) => (done(undefined, error), reject(error)),
      ),
    );

  wrap(window, "fetch", (native, self, args) => {
    const [input, init] = args;
    const done = request(label(init?.method ?? input?.method, input?.url ?? input));
    return after(apply(native, self, args), (response, error) =>
      done(/** @type {any} */ (error)?.name === "AbortError" ? undefined : (response?.status ?? 0)),
    );
  });
  for (const reader of ["json", "text", "blob", "arrayBuffer", "formData", "bytes"]) {
    wrap(Response.prototype, reader, (native, self, args) => {
      const done = request(`the reply from ${self.url}`);
      return after(apply(native, self, args), () => done());
    });
  }
  wrap(ReadableStreamDefaultReader.prototype, "read", (native, self, args) => {
    const done = request("a streamed reply");
    return after(apply(native, self, args), () => done());
  });

  /** @type {WeakMap<XMLHttpRequest, {label: string, done?: (status?: number) => void}>} */
  const opened = new WeakMap();
  wrap(XMLHttpRequest.prototype, "open", (native, self, args) => {
    opened.get(self)?.done?.();
    opened.set(self, { label: label(args[0], args[1]) });
    return apply(native, self, args);
  });
  wrap(XMLHttpRequest.prototype, "send", (native, self, args) => {
    const record = opened.get(self);
    if (!record) return apply(native, self, args);
    const from = cause(150);
    const done = (record.done = request(record.label));
    let aborted = false;
    // Capturing listeners run before the page's own, which then inherit the cause.
    for (const type of ["readystatechange", "load", "error"]) apply(listen, self, [type, () => enter(from), true]);
    apply(listen, self, ["abort", () => (aborted = true), true]);
    apply(listen, self, ["loadend", () => done(aborted ? undefined : self.status), { capture: true, once: true }]);
    try {
      return apply(native, self, args);
    } catch (error) {
      done(0);
      throw error;
    }
  });

  // Frameworks schedule their rendering by posting to a channel of their own.
  /** @type {WeakMap<MessagePort, Cause[]>} */
  const posted = new WeakMap();
  window.MessageChannel = new Proxy(MessageChannel, {
    construct(native, args, target) {
      const made = Reflect.construct(native, args, target);
      for (const [from, to] of [
        [made.port1, made.port2],
        [made.port2, made.port1],
      ]) {
        /** @type {Cause[]} */
        const causes = [];
        posted.set(from, causes);
        apply(listen, to, ["message", () => enter(causes.shift() ?? BACKGROUND)]);
      }
      return made;
    },
  });
  wrap(MessagePort.prototype, "postMessage", (native, self, args) => {
    const causes = posted.get(self);
    if (causes && causes.length < 100) causes.push(cause(0));
    return apply(native, self, args);
  });

  /** @type {[any, string, string][]} */
  const permissions = [
    [window.Geolocation?.prototype, "getCurrentPosition", "location"],
    [window.Geolocation?.prototype, "watchPosition", "location"],
    [window.Notification, "requestPermission", "notifications"],
    [window.MediaDevices?.prototype, "getUserMedia", "the camera or microphone"],
  ];
  for (const [owner, name, what] of permissions) {
    wrap(owner, name, (native, self, args) => (note(action, "permission", what), apply(native, self, args)));
  }

  const PRESSES = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"];
  const HOVERS = ["mouseenter", "mouseover", "pointerenter"];
  /** @param {unknown} node @param {string} type */
  function listens(node, type) {
    if (!(node instanceof Element)) return;
    if (PRESSES.includes(type)) report("press", node);
    else if (HOVERS.includes(type)) report("hover", node);
    else if (type === "drop") report("drop", node);
    else if (type === "gotpointercapture") report("root", node); // only a framework's root listens to everything
  }
  wrap(EventTarget.prototype, "addEventListener", (native, self, args) => {
    listens(self, args[0]);
    return apply(native, self, args);
  });
  for (const { prototype } of [HTMLElement, SVGElement]) {
    for (const type of [...PRESSES, ...HOVERS, "drop"]) {
      const property = Object.getOwnPropertyDescriptor(prototype, "on" + type);
      wrap(property, "set", (native, self, args) => (args[0] && listens(self, type), apply(native, self, args)));
      if (property) Object.defineProperty(prototype, "on" + type, property);
    }
  }
  wrap(Element.prototype, "attachShadow", (native, self, args) => {
    const root = apply(native, self, args);
    report("shadow", root);
    return root;
  });
}
