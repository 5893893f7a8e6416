// Numbers, dates and names as a reader wants them. Protobuf's JSON gives 64-bit integers as strings.

const DAY = 86400000;
const MISSING = "–";

function fixed(value, digits = 0) {
  if (value == null) return MISSING;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
  return Number(value).toLocaleString("en-US", options);
}

function percent(share, digits = 0) {
  if (share == null) return MISSING;
  return digits === 0 && share > 0 && share < 0.005 ? "<1%" : `${fixed(100 * share, digits)}%`;
}

const sum = (values) => values.reduce((total, value) => total + Number(value), 0);
const signed = (value, digits) => (value > 0 ? "+" : "") + fixed(value, digits);
const money = (value) => fixed(value, Math.abs(value) < 100 ? 2 : 0);
const count = (value) => fixed(value, Number.isInteger(value) || value >= 10 ? 0 : 1);
const counted = (value, unit) => `${count(value)} ${unit}${count(value) === "1" ? "" : "s"}`;
const days = (value) => counted(value < 1 ? value : Math.round(value), "day");
const span = (ms) =>
  ms >= DAY ? days(ms / DAY) : ms >= 60000 ? counted(ms / 60000, "minute") : counted(ms / 1000, "second");
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// Takes milliseconds or RFC 3339.
function date(time, withTime = false) {
  if (!time) return MISSING;
  const style = { dateStyle: "medium", timeStyle: withTime ? "short" : undefined, timeZone: "UTC" };
  return new Date(Number(time) || time).toLocaleString("en-GB", style) + (withTime ? " UTC" : "");
}

// RULING_WITHIN_NOISE becomes "Within noise".
const enumLabel = (name) =>
  capitalised(
    name
      .slice(name.indexOf("_") + 1)
      .replaceAll("_", " ")
      .toLowerCase(),
  );

const FEATURES = {
  recency_days: ["Last seen", days],
  visits: ["Visits", count],
  frequency: ["Orders", count],
  monetary: ["Total spend", money],
  tenure_days: ["Time as a customer", days],
  avg_spending: ["Spend per order", money],
  freq_30d: ["Visits in 30 days", count],
  freq_90d: ["Visits in 90 days", count],
  spend_30d: ["Spend in 30 days", money],
  spend_90d: ["Spend in 90 days", money],
  avg_gap_days: ["Time between visits", days],
  refund_rate: ["Refund rate", percent],
  unique_services: ["Categories", count],
  num_appointments: ["Appointments", count],
  cancel_rate: ["Cancellation rate", percent],
  no_show_rate: ["No-show rate", percent],
  avg_duration: ["Appointment length", (minutes) => `${fixed(minutes)} min`],
  avg_lead_days: ["Booked ahead by", days],
  window_basket: ["Spend per order in the window", money],
};
const featureLabel = (feature) => FEATURES[feature]?.[0] ?? feature;
const featureValue = (feature, value) => (value == null ? MISSING : (FEATURES[feature]?.[1] ?? count)(value));
const median = (profile, feature) => profile?.features.find((summary) => summary.feature === feature)?.median;

const PALETTE = [
  "#4263eb",
  "#f08c00",
  "#0ca678",
  "#e64980",
  "#7950f2",
  "#15aabf",
  "#a9711e",
  "#74b816",
  "#e03131",
  "#364f6b",
  "#cc5de8",
  "#d4b106",
];
const GREY = "#98a2b3";
const segmentColors = new Map();

// A segment keeps the colour that its id gives it, unless an older segment of the same model has that one.
function assignColors(segments) {
  segmentColors.clear();
  for (const id of segments.map((segment) => segment.id).sort((a, b) => a - b)) {
    const choices = PALETTE.map((_, step) => PALETTE[(id - 1 + step) % PALETTE.length]);
    const taken = [...segmentColors.values()];
    segmentColors.set(id, choices.find((color) => !taken.includes(color)) ?? choices[0]);
  }
}

const colorOf = (id) => segmentColors.get(id) ?? GREY;
const segmentLabel = (id, name) => el("span.segment", el("i", { style: { background: colorOf(id) } }), el("bdi", name));
