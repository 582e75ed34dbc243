// Numbers as text.

/** For reading: a true minus sign, and never "−0.00". */
export function fixed(value, digits = 2) {
  if (value === null || Number.isNaN(value)) return "–";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const text = Math.abs(value).toFixed(digits);
  return value < 0 && Number(text) !== 0 ? `−${text}` : text;
}

export const rounded = (value, digits = 2) => Number(value.toFixed(digits)) + 0;

/** For links and code: exact but for the last bits, which are rounding error. */
export const exact = (value) => String(rounded(value, 12));

export const pValue = (p) => (p === null ? "–" : p < 0.001 ? "< .001" : fixed(p, 3).replace(/^0/, ""));

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const subscript = (number) => String(number).replace(/\d/g, (digit) => "₀₁₂₃₄₅₆₇₈₉"[digit]);
