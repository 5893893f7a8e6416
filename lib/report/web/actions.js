// Campaigns: what the bandit has learned, its lift over the control group, and fairness.

const ACTION_COLORS = ["#364f6b", "#15aabf", "#f59f00", "#9775fa", "#74b816", "#f06595"];
const actionColor = (index) => (index === 0 ? "#cfd4dc" : ACTION_COLORS[(index - 1) % ACTION_COLORS.length]);
const interval = (estimate) =>
  estimate?.low == null ? "too few to tell" : `${signed(estimate.low, 2)} to ${signed(estimate.high, 2)}`;
const rowLabel = (row) => segmentLabel(row.segment_id, row.segment_name || "No segment yet");

function sharesChart({ actions, history }) {
  const series = actions.map((label, index) => ({
    label,
    color: actionColor(index),
    data: history.map((period) => period.shares[index]),
    fill: index === 0 ? "origin" : "-1",
    borderWidth: 0,
  }));
  const times = history.map((period) => period.start_ms);
  return timeChart("Each action's share of decisions", times, series, percent, { stacked: true, min: 0, max: 1 });
}

function learnedTable({ actions, table: rows }) {
  const cell = (row, action) => {
    const entry = row.entries.find((candidate) => candidate.action === action);
    if (!entry) return MISSING;
    const best = action === row.best_action && entry.outcomes > 0;
    return el(
      best ? "span.shaded.best" : "span.shaded",
      fixed(entry.expected_reward, 2),
      el("small", `given to ${percent(entry.probability)}`),
    );
  };
  const cells = (row) => [[rowLabel(row), el("small", row.range)], ...actions.map((action) => cell(row, action))];
  return table(["Segment", ...actions], rows.map(cells));
}

function liftTable({ segment_lifts: lifts }) {
  const verdict = ({ low, high, value } = {}) => pill(low > 0 ? "good" : high < 0 ? "bad" : "plain", signed(value, 2));
  const cells = (lift) => [
    rowLabel(lift),
    fixed(lift.treated),
    fixed(lift.held_out),
    verdict(lift.reward),
    interval(lift.reward),
  ];
  const formerLast = [...lifts].sort((a, b) => segmentColors.has(b.segment_id) - segmentColors.has(a.segment_id));
  return table(["Segment", "Served", "Held out", "Lift", "95% interval"], formerLast.map(cells));
}

function fairnessTable({ fairness }) {
  const cells = (entry) => [
    entry.action,
    fixed(entry.inequality, 2),
    fixed(entry.gini, 2),
    fixed(entry.gini_change, 2),
  ];
  return table(["Action", "Inequality", "Gini", "Change"], (fairness?.entries ?? []).map(cells));
}

function campaignPanel(campaign) {
  const { name, example, decisions, closed, lift, fairness } = campaign;
  const title = el("h3.campaign", el("bdi", name), example && pill("plain", "built-in example, with made-up costs"));
  if (Number(decisions) === 0)
    return [title, banner("info", 'No decisions yet. Call Decide, or try "segue decide CUSTOMER".')];
  return [
    title,
    el(
      "div.tiles",
      tile("Decisions", fixed(decisions), `${fixed(closed)} with a known outcome`),
      tile(
        "Lift per decision",
        lift?.reward?.low == null ? MISSING : signed(lift.reward.value, 2),
        `after costs; 95%: ${interval(lift?.reward)}`,
      ),
      tile("Control group", fixed(lift?.held_out), "decisions held out, for comparison"),
      tile("Inequality", fixed(fairness?.inequality, 2), "0 when all segments are treated alike"),
    ),
    el(
      "div.split.even",
      card(
        "What works for whom",
        "Expected reward per decision, after costs. Green is the best so far.",
        learnedTable(campaign),
      ),
      card("Actions given", "Shares of decisions, outside the control group.", sharesChart(campaign)),
      card("Lift by segment", "Reward per decision above the control group's.", liftTable(campaign)),
      card(
        "Fairness",
        "Inequality is 0, and Gini is highest, when segments get an action equally often.",
        fairnessTable(campaign),
      ),
    ),
  ];
}

const actionsSection = ({ actions }) => actions?.campaigns?.map(campaignPanel);
