// The error that an entry point throws when it cannot do what was asked.

/** A refusal that Python puts into words. */
export class Problem {
  /** @param {string} problem @param {object} [facts] */
  constructor(problem, facts) {
    Object.assign(this, { problem }, facts);
  }
}
