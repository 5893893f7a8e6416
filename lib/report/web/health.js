// The pipeline's health, and its rejects.

function healthSection({ status }) {
  const rejects = Object.entries(status.rejects).sort(([, a], [, b]) => b - a);
  const sources = status.sources.map(({ topic, partition, lag, time, idle }) => [
    `${topic}[${partition}]`,
    idle ? "Idle" : "Active",
    fixed(lag),
    date(time, true),
  ]);
  return [
    el(
      "div.tiles",
      tile(
        "Events applied",
        fixed(status.applied),
        `${fixed(status.duplicates)} duplicates, ${fixed(status.late)} late`,
      ),
      tile("Waiting to be read", fixed(sum(status.sources.map((source) => source.lag))), "input records"),
      tile(
        "Next window closes",
        date(status.next_close),
        status.manager_behind ? "the manager is catching up" : "the manager is up to date",
      ),
      tile("Age of answers", `${fixed(status.staleness_ms / 1000)} s`, "since the scorer was in step"),
    ),
    el(
      "div.split",
      card(
        "Inputs",
        `What holds the clock? ${status.holding}`,
        table(["Partition", "State", "Lag", "Event time"], sources, 2),
      ),
      card(
        "Rejected records",
        rejects.length === 0 && "None.",
        rejects.length > 0 &&
          table(
            ["Reason", "Records"],
            rejects.map(([reason, records]) => [reason, fixed(records)]),
          ),
      ),
    ),
  ];
}

// Rejects hold raw customer data, so they are fetched only on request, and only for an admin.
function rejectsSection() {
  const result = el("div", { id: "rejects-result", "aria-live": "polite" });
  const cells = (reject) => [date(reject.rejected_at, true), reject.reason, reject.source, el("code", reject.record)];
  const list = (rejects) =>
    rejects.length > 0
      ? table(["When", "Reason", "Source", "Record"], rejects.reverse().map(cells), 4)
      : note("There are none.");
  const click = async () =>
    show(result, await fetchJson("api/rejects").then(list, (error) => banner("bad", capitalised(error.message))));
  const caption =
    'They hold raw customer data, and need the admin role. Once the cause is fixed, "segue rejects" can send them again.';
  return el("div.card", note(caption), el("button", { on: { click } }, "Show the latest rejects"), result);
}
