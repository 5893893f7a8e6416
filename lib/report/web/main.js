// Lays out the sections, and draws the inlined data or follows the scorer.

// A section is redrawn only when what it `uses` has changed, and is hidden while it has nothing to show.
const SECTIONS = [
  { id: "segments", title: "Segments", draw: segmentsSection, uses: ({ report }) => report },
  { id: "profiles", title: "Profiles", draw: profilesSection, uses: ({ report }) => modelOf(report) },
  { id: "flows", title: "Flows", draw: flowsSection, uses: ({ report }) => [report.moves, modelOf(report)?.version] },
  {
    id: "gate",
    title: "Model history",
    draw: gateSection,
    uses: ({ report }) => [report.history.verdicts, report.history.audit],
  },
  { id: "drift", title: "Drift", draw: driftSection, uses: ({ report }) => report.history.verdicts },
  { id: "actions", title: "Actions", draw: actionsSection, uses: ({ actions }) => actions, live: true },
  { id: "customer", title: "Look-up", draw: customerSection, uses: () => null, live: true },
  { id: "health", title: "Health", draw: healthSection, uses: ({ status }) => status, live: true },
  { id: "rejects", title: "Rejects", draw: rejectsSection, uses: () => null, live: true },
];
const REFRESH_MS = 2000;

const inlined = document.getElementById("data").textContent;
const alarms = el("div", { id: "alarms", role: "alert" });
const sections = SECTIONS.filter((section) => !section.live || !inlined).map((section) => {
  const body = el("div.body");
  const node = el("section", { id: section.id, hidden: "" }, el("h2", section.title), body);
  return { ...section, body, node, link: el("a", { href: `#${section.id}`, hidden: "" }, section.title) };
});
show(
  document.getElementById("main"),
  alarms,
  sections.map((section) => section.node),
);
show(
  document.getElementById("nav"),
  sections.map((section) => section.link),
);

function render(data) {
  assignColors(modelOf(data.report)?.segments ?? []);
  for (const section of sections) {
    const used = JSON.stringify([section.uses(data)]);
    // Redrawing would close an open list under the pointer.
    const choosing = document.activeElement?.matches("select:hover") && section.node.contains(document.activeElement);
    if (used === section.used || choosing) continue;
    section.used = used;
    show(section.body, section.draw(data));
    section.node.hidden = section.link.hidden = !section.body.hasChildNodes();
  }
  drawCharts();
}

function showState(tone, text, problems = []) {
  Object.assign(document.getElementById("state"), { className: `pill ${tone}`, textContent: text });
  if (alarms.textContent !== problems.join(""))
    show(
      alarms,
      problems.map((problem) => banner("bad", problem)),
    );
}

async function follow() {
  if (!document.hidden) {
    try {
      const data = await fetchJson("api/overview");
      render(data);
      const problems = data.status.alarms;
      showState(problems.length > 0 ? "warn" : "good", problems.length > 0 ? "Needs attention" : "Live", problems);
    } catch (error) {
      showState("bad", "Not updating", [`No fresh data: ${error.message}. Trying again.`]);
    }
  }
  setTimeout(follow, REFRESH_MS);
}

if (inlined) {
  const data = JSON.parse(inlined);
  render(data);
  showState("plain", `Report as of ${date(data.report.as_of)}`);
} else {
  follow();
}
