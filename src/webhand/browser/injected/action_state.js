// What has happened in this document since the current action began.

class ActionState {
  /** @type {Set<Node>} The nodes that the action added or changed. */
  changedNodes = new Set();
  /** @type {Set<Document | ShadowRoot>} The roots of those nodes. */
  changedRoots = new Set();
  /** @type {Map<Element, Map<string, string | null>>} The attributes that the action set, with their earlier values. */
  oldAttributes = new Map();
  /** @type {Map<Element, {parent: Node, added: boolean}>} The elements that it added or removed, and did not put back. */
  movedElements = new Map();
  /** @type {WeakSet<Element> | null} The messages reported during this action. Null before the first action. */
  reportedMessages = null;
  /** Whether the action has shown a message, other than one such as "Loading…". */
  showedToast = false;
  /** @type {any[]} Navigation events of links with a `download` attribute. CDP reports these downloads late. */
  downloads = [];
  /** Whether the page has changed or scrolled since we last waited for a frame. */
  needsFrame = true;
  /** When the action began, on the clock of `document.timeline`. */
  startTime = 0;
  /** @type {(() => void) | null} Called once, at the next change to the document. */
  onChange = null;

  // Background work is whatever the page started before the action, such as a clock or a poll.
  /** @type {Set<string>} The short texts that background work has written during this action. */
  backgroundTexts = new Set();
  /** Whether background work has ever written text in this document. */
  hasBackgroundText = false;
  /** @type {string[]} The URLs of the latest scripts that background work has added to this document. */
  backgroundScripts = [];

  /** Drop what was recorded for the previous action. */
  reset() {
    this.changedNodes = new Set();
    this.changedRoots = new Set();
    this.oldAttributes = new Map();
    this.movedElements = new Map();
    this.reportedMessages = new WeakSet();
    this.showedToast = false;
    this.downloads = [];
    this.needsFrame = false;
    // Between frames this clock is an estimate, and can be later than the start time that a new animation gets.
    this.startTime = Number(document.timeline.currentTime) - 40;
    this.backgroundTexts = new Set();
  }
}

export const action = new ActionState();
