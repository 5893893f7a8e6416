// The segments: sizes, profiles, rules and the customer map.

const modelOf = (report) => report.history.models.at(-1);

// Each segment with its size now, the biggest spenders first.
function sizedSegments(report) {
  const tallied = sum(Object.values(report.sizes)) || 1;
  const worth = ({ profile }) => (profile?.spend_share ?? 0) / (Number(profile?.customers) || 1);
  return [...modelOf(report).segments]
    .sort((a, b) => worth(b) - worth(a) || a.id - b.id)
    .map((segment) => ({ ...segment, share: (report.sizes[segment.id] ?? 0) / tallied }));
}

// Sizes are scaled up from a sample when there are very many customers.
function segmentSize(report, share) {
  const size = share * report.customers;
  const sampled = sum(Object.values(report.sizes)) < report.customers;
  return sampled ? `about ${fixed(size.toPrecision(3))}` : fixed(size);
}

function headlineTiles(report) {
  const model = modelOf(report);
  const { verdicts } = report.history;
  const outcome = verdicts.at(-1)?.outcome;
  const contests = verdicts.filter((verdict) => verdict.candidates.length > 0);
  const replaced = contests.filter((verdict) => verdict.accepted).length;
  return el(
    "div.tiles",
    tile("Customers", fixed(report.customers), `as of ${date(report.as_of)}`),
    tile("Segments", fixed(model.segments.length), `model ${model.version}, since ${date(model.effective_at_ms)}`),
    outcome && model.score?.foresight != null
      ? tile("Foresight", percent(model.score.foresight), `of the differences in ${outcome} were foreseen`)
      : tile("Separation", fixed(model.score?.silhouette, 2), "silhouette, from -1 to 1"),
    tile("Replacements", fixed(replaced), `in the last ${counted(contests.length, "contest")} at the gate`),
  );
}

function segmentCard(report, segment) {
  const { profile, id, name, share } = segment;
  const { population, explanation } = modelOf(report);
  const rule = explanation?.rules.find((candidate) => candidate.segment_id === id);
  const hasSpend = median(population, "monetary") != null;
  const bar = (label, value) => el("div.share", el("span", label), meter(value, colorOf(id)), el("b", percent(value)));
  const facts = ["recency_days", "visits", "monetary", "avg_lead_days"]
    .filter((feature) => median(profile, feature) != null)
    .slice(0, 3)
    .map((feature) => fact(featureLabel(feature), featureValue(feature, median(profile, feature))));
  return el(
    "article.card.segment-card",
    { style: { "--color": colorOf(id) }, "data-segment": id },
    el("div.heading", el("h3", el("bdi", name)), el("small", `#${id}`)),
    el("p.size", el("strong", segmentSize(report, share)), " customers"),
    bar("Customers", share),
    hasSpend && bar("Spend", profile?.spend_share ?? 0),
    el(
      "dl",
      { title: profile?.sentence ?? "" },
      facts,
      profile?.return_rate != null && fact("Came back", percent(profile.return_rate)),
    ),
    rule &&
      el(
        "p.rule",
        el("b", "Rule of thumb: "),
        rule.text,
        el("small", `Finds ${percent(rule.recall)} of them; right ${percent(rule.precision)} of the time.`),
      ),
  );
}

function segmentsSection({ report }) {
  if (!modelOf(report)) {
    const text = report.customers
      ? `${counted(report.customers, "customer")} so far, and no segments yet. They come when the first window closes, or at once with "segue models refit".`
      : 'No customers yet. Send some events, for example with "segue publish orders.csv".';
    return banner("info", text);
  }
  const segments = sizedSegments(report);
  const columns = [3, 5, 6, 9].includes(segments.length) ? 3 : 4;
  return [
    headlineTiles(report),
    modelOf(report).notices.map((notice) => banner("warn", notice.text)),
    el(
      "div.cards",
      { style: { "--columns": columns } },
      segments.map((segment) => segmentCard(report, segment)),
    ),
    note(
      `Cards show the median customer. "Came back" is the share who visited in the last window of ${span(report.window_ms)}.`,
    ),
  ];
}

function customerMap(model) {
  const { map } = model.explanation;
  const datasets = map.segments.map(({ segment_id: id, x, y }) => ({
    label: model.segments.find((segment) => segment.id === id)?.name,
    data: x.map((value, index) => ({ x: value, y: y[index] })),
    backgroundColor: `${colorOf(id)}b0`,
    borderWidth: 0,
    pointRadius: 3,
  }));
  const axis = (along) => ({
    ticks: { display: false },
    title: { display: true, text: `${featureLabel(along?.feature ?? "")} →` },
  });
  return chart("A sample of customers, coloured by segment", {
    type: "scatter",
    data: { datasets },
    options: {
      scales: { x: axis(map.x_axis), y: axis(map.y_axis) },
      plugins: { tooltip: { callbacks: { label: (item) => item.dataset.label } } },
    },
  });
}

function importanceList({ importances, fidelity, held_out_customers: heldOut }) {
  const rows = importances
    .slice(0, 10)
    .map(({ feature, importance }) =>
      el(
        "div.share.wide",
        el("span", featureLabel(feature)),
        meter(importance / importances[0].importance || 0, PALETTE[0]),
        el("b", percent(importance)),
      ),
    );
  const trust = `From a random forest that imitates the model. It agrees with it on ${percent(fidelity)} of ${fixed(heldOut)} customers that it had not seen.`;
  return [rows, heldOut > 0 && note(trust)];
}

function profileTable(report) {
  const { population } = modelOf(report);
  const segments = sizedSegments(report);
  const profiles = [...segments.map((segment) => segment.profile), population];
  const row = (label, valueOf, format) => {
    const values = profiles.map(valueOf);
    const largest = Math.max(...values.map((value) => value ?? 0));
    const shade = (value) => `rgb(66 99 235 / ${largest > 0 ? (0.22 * Math.max(value ?? 0, 0)) / largest : 0})`;
    const cell = (value) =>
      el("span.shaded", { style: { background: shade(value) } }, value == null ? MISSING : format(value));
    return values.some((value) => value != null) && [label, ...values.map(cell)];
  };
  const rows = [
    ...(population?.features ?? []).map(({ feature }) =>
      row(
        featureLabel(feature),
        (profile) => median(profile, feature),
        (value) => featureValue(feature, value),
      ),
    ),
    row("Came back in the last window", (profile) => profile?.return_rate, percent),
    row("Mean spend in the last window", (profile) => profile?.spend_per_customer, money),
    row("No-shows in the last window", (profile) => profile?.no_show_rate, percent),
  ];
  return table(["", ...segments.map(({ id, name }) => segmentLabel(id, name)), "Everyone"], rows.filter(Boolean));
}

function profilesSection({ report }) {
  const model = modelOf(report);
  if (!model) return null;
  const { explanation } = model;
  return [
    explanation?.map &&
      el(
        "div.split",
        card(
          "Customer map",
          "Each dot is a sampled customer when the model took effect. Neighbours behave alike.",
          customerMap(model),
        ),
        card("What sets segments apart", null, importanceList(explanation)),
      ),
    card(
      "The typical customer",
      "Medians, except in the rows about the last window.",
      el("div.profiles", profileTable(report)),
    ),
  ];
}
