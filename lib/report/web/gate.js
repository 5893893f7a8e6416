// The gate's history, and drift.

function verdictPill(verdict) {
  if (verdict.ruling === "RULING_FIRST_MODEL") return pill("info", "First model");
  if (verdict.accepted) return pill("good", "Accepted");
  if (verdict.ruling === "RULING_AWAITING_APPROVAL") return pill("warn", "To approve");
  return pill("plain", verdict.candidates.length > 0 ? "Rejected" : "No contest");
}

function contestTable({ incumbent, incumbent_version: version, candidates }) {
  const scores = (score) => [fixed(score?.segments), percent(score?.foresight, 1), fixed(score?.silhouette, 3)];
  const rows = candidates.map(({ algorithm, variant, ruling, score, med }) => [
    `${algorithm} (${variant})`,
    enumLabel(ruling),
    ...scores(score),
    percent(med, 1),
  ]);
  const headings = ["Best candidates", "Ruling", "Segments", "Foresight", "Silhouette", "Would move"];
  return table(headings, [[`Model ${version}`, "In force", ...scores(incumbent), MISSING], ...rows], 2);
}

function verdictRow(verdict, withTime) {
  const summary = [el("time", date(verdict.as_of_ms, withTime)), verdictPill(verdict), el("span", verdict.sentence)];
  return verdict.candidates.length > 0
    ? fold(`verdict ${verdict.as_of_ms}`, summary, contestTable(verdict))
    : el("div.entry", summary);
}

function commandRow({ command, applied, message, as_of_ms: time }, withTime) {
  const text = command?.operator ? `${message} (${command.operator})` : message;
  return el(
    "div.entry",
    el("time", date(time, withTime)),
    pill(applied ? "info" : "warn", "Operator"),
    el("span", text),
  );
}

function qualityChart(verdicts) {
  const best = (verdict) => verdict.candidates[0]?.score?.quality ?? null;
  const marks = (label, color, accepted) => ({
    label,
    color,
    data: verdicts.map((verdict) => (verdict.accepted === accepted ? best(verdict) : null)),
    showLine: false,
    pointRadius: accepted ? 6 : 3,
  });
  const series = [
    marks("Accepted candidate", "#0ca678", true),
    marks("Rejected candidate", GREY, false),
    { label: "Model in force", color: PALETTE[0], data: verdicts.map((verdict) => verdict.incumbent?.quality ?? null) },
  ];
  return timeChart(
    "Quality at each window's close",
    verdicts.map((verdict) => verdict.as_of_ms),
    series,
    (value) => fixed(value, 2),
  );
}

function gateSection({ report }) {
  const { verdicts, audit } = report.history;
  if (verdicts.length === 0) return null;
  const withTime = report.window_ms < DAY;
  const entries = [
    ...verdicts.map((verdict) => [verdict.as_of_ms, verdictRow(verdict, withTime)]),
    ...audit.map((entry) => [entry.as_of_ms, commandRow(entry, withTime)]),
  ];
  const rows = entries
    .sort(([a], [b]) => a - b)
    .reverse()
    .map(([, row]) => row);
  const SHOWN = 6;
  return [
    verdicts.some((verdict) => verdict.candidates.length > 0) &&
      card(
        "Quality on unseen data",
        "Each window, the best candidate meets the model in force on data that neither has seen.",
        qualityChart(verdicts),
      ),
    card(
      "Verdicts",
      "The latest first. Open one for its numbers.",
      el("div.entries", rows.slice(0, SHOWN)),
      rows.length > SHOWN &&
        fold("earlier verdicts", `${rows.length - SHOWN} earlier`, el("div.entries", rows.slice(SHOWN))),
    ),
  ];
}

function driftSection({ report }) {
  const verdicts = report.history.verdicts.filter((verdict) => verdict.drift.length > 0);
  if (verdicts.length === 0) return null;
  const features = Object.keys(FEATURES).filter((feature) =>
    verdicts.some(({ drift }) => drift.some((entry) => entry.feature === feature)),
  );
  const cell = (verdict, feature) => {
    const { kolmogorov_smirnov: distance, alarm } = verdict.drift.find((entry) => entry.feature === feature) ?? {};
    const background = alarm ? "#e8590c" : `rgb(66 99 235 / ${Math.min(0.75, 0.05 + 3 * (distance ?? 0))})`;
    const title = `${featureLabel(feature)}, ${date(verdict.as_of_ms)}: distance ${fixed(distance, 3)}${alarm ? " (alarm)" : ""}`;
    return el(alarm ? "i.alarm" : "i", { title, style: { background } }, alarm && "!");
  };
  const rows = features.map((feature) => [
    el("span", featureLabel(feature)),
    el(
      "div",
      verdicts.map((verdict) => cell(verdict, feature)),
    ),
  ]);
  const ends = el(
    "div.ends",
    [verdicts[0], verdicts.at(-1)].map((verdict) => el("small", date(verdict.as_of_ms))),
  );
  const alarmed = verdicts.findLast((verdict) => verdict.drift_alarm);
  const moved = alarmed?.drift.filter((entry) => entry.alarm).map((entry) => featureLabel(entry.feature).toLowerCase());
  const title = alarmed ? `Last drift on ${date(alarmed.as_of_ms)}: ${moved.join(", ")}` : "No drift so far";
  const caption =
    "How far each feature's distribution moved in each window (Kolmogorov-Smirnov). Darker is further, and orange raised the alarm.";
  return card(title, caption, el("div.heat", rows, el("span"), ends));
}
