// Numbers, times and names as people read them.

const whole = new Intl.NumberFormat("en");
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Shares that differ by less than this differ only by rounding. */
export const noise = 1e-12;

/** Orders names as people do: node-2 before node-10. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/**
 * A share to three figures, as the server's messages write it. Only none is "0%", and only all is "100%".
 *
 * @param {number} share
 */
export function percent(share) {
  const value = 100 * share;
  if (share <= 0) return "0%";
  if (Math.abs(share - 1) < noise) return "100%";
  if (value > 99.9 && value < 100) return ">99.9%";
  if (value < 0.0001) return "<0.0001%";
  const decimals = 2 - Math.floor(Math.log10(Number(value.toPrecision(3))));
  return `${fixed(value, Math.max(0, Math.min(4, decimals)))}%`;
}

/**
 * Rounds as Go does, a tie to the even digit: 3.125 is 3.12.
 *
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const isTie = (value * 2 ** (decimals + 1)) % 2 === 1;
  return (isTie ? 2 * Math.round(value * 10 ** decimals / 2) / 10 ** decimals : value).toFixed(decimals);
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

/** @param {number} ratio What a node holds, over what its weight asks for. */
export function load(ratio) {
  return `${fixed(ratio, 2)}×`;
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
