// Numbers, times and messages as the panel shows them.

export const count = (number) => number.toLocaleString("en-GB");

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const fold = (name) => name.trim().replace(/\s+/g, " ").toLowerCase();

/** The engine's messages start in lower case, to follow a cell's address. */
export const sentence = (message) => message.charAt(0).toUpperCase() + message.slice(1);

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** A test for a search that is a regular expression, or plain text while it is not yet a valid one. */
export function matcher(search) {
  try {
    const pattern = new RegExp(search.trim(), "i");
    return (text) => pattern.test(text);
  } catch {
    return (text) => fold(text).includes(fold(search));
  }
}
