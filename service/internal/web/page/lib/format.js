// Numbers, times and names as people read them.

const whole = new Intl.NumberFormat("en");
const large = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
const small = new Intl.NumberFormat("en", { style: "percent", minimumSignificantDigits: 2, maximumSignificantDigits: 2 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Shares that differ by less than this differ only by rounding. */
export const noise = 1e-12;

/** Orders names as people do: node-2 before node-10. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/**
 * A share as a percentage. Something is never rounded to nothing, nor a part to the whole.
 *
 * @param {number} share
 */
export function percent(share) {
  if (share < noise) return "0%";
  if (share < 1e-6) return "<0.0001%";
  if (share < 0.01) return small.format(share);
  if (Math.abs(share - 1) < 1e-9) return "100%";
  return share > 0.999 && share < 1 ? ">99.9%" : large.format(share);
}

/**
 * The change from one share to another, no finer than the shares themselves are shown.
 *
 * @param {number} before
 * @param {number} after
 */
export function percentChange(before, after) {
  const change = Math.abs(after - before);
  if (change < noise) return "–";
  return percent(before) === percent(after) ? "≈ 0" : (after > before ? "+" : "−") + percent(change);
}

/** @param {number} n */
export function number(n) {
  return whole.format(n);
}

/**
 * @param {number} n
 * @param {string} noun In the singular.
 */
export function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {string} time In RFC 3339. */
export function when(time) {
  return moment.format(new Date(time));
}
