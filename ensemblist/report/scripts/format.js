// Numbers and names as people read them.

const formatter = (options) => {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? "–" : format(value).replace("-", "−"));
};

export const count = formatter({ maximumFractionDigits: 0 });
export const percent = formatter({ style: "percent", minimumFractionDigits: 1 });
export const twoPlaces = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const short = formatter({ maximumSignificantDigits: 3 });
const threeDigits = formatter({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const scientific = formatter({ notation: "scientific", maximumSignificantDigits: 3 });

export function figure(value) {
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e12)) return scientific(value);
  return size >= 100 ? count(value) : threeDigits(value);
}

export const signed = (value) => (value > 0 ? "+" : "") + (value ? figure(value) : "0");
export const span = (ends) => ends.map(figure).join(" to ");
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function microseconds(us) {
  if (us == null) return "–";
  return us < 1000 ? `${short(us)} µs` : `${short(us / 1000)} ms`;
}

export function moment(iso) {
  return new Date(iso).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
}

export function unitName(unit, target) {
  const names = { probability: "probability", log_odds: "log-odds", raw_score: "raw score" };
  return names[unit] ?? `units of ${target.name}`;
}

/** The largest [name, value] pairs of an object, whichever their sign. */
export function bySize(values) {
  return Object.entries(values).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
}
