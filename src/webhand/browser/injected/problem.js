// The error that an entry point throws when it cannot do what was asked.

/** `problem` is a code, from which Python makes the error message. */
export class Problem {
  /** @param {string} problem @param {object} [facts] */
  constructor(problem, facts) {
    Object.assign(this, { problem }, facts);
  }
}
