// Reads what people type.

/** A fault in one field, which is named as the server would: `nodes[2].weight`. */
export class FieldError extends Error {
  /**
   * @param {string} field
   * @param {string} message
   */
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

const maybeThousands = /^[1-9]\d{0,2},\d{3}$/;

/**
 * Reads a number with a decimal point or comma, and gives NaN for all else. A
 * browser's own number field drops the characters that it does not like.
 *
 * @param {string} text
 */
export function readNumber(text) {
  const pointed = text.trim().replace(",", ".");
  const value = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(pointed) ? Number(pointed) : NaN;
  return Number.isFinite(value) && !maybeThousands.test(text.trim()) ? value : NaN;
}

/**
 * Says why a text is no number.
 *
 * @param {string} field
 * @param {string} what Such as "the weight of a".
 * @param {string} text
 */
export function notANumber(field, what, text) {
  const typed = text.trim();
  const either = `${typed} is ambiguous: write ${typed.replace(",", "")} or ${typed.replace(",", ".")} for ${what}.`;
  return new FieldError(field, maybeThousands.test(typed) ? either : `Type a number for ${what}${typed && `, not “${typed}”`}.`);
}
