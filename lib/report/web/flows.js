// Flows between segments: over the last window, and at each replacement of the model.

// Each choice has `moves` of {from, to, share}, and the models whose names go on the left and on the right.
function flowChoices(report) {
  const { models } = report.history;
  const followed = sum(report.moves.map((move) => move.count));
  const sample = followed < report.customers ? ` From a sample of ${fixed(followed)}.` : "";
  const lastWindow = {
    label: `The last ${span(report.window_ms)}`,
    caption: `Where today's customers were ${span(report.window_ms)} ago.${sample}`,
    moves: report.moves.map(({ from, to, count }) => ({ from, to, share: count / followed })),
    before: models.find((model) => Number(model.version) === report.earlier_version) ?? models[0],
    after: modelOf(report),
  };
  const replacements = models.slice(1).flatMap((after, index) => {
    const before = models[index];
    if (after.segmenter_version === before.segmenter_version) return [];
    const moves = after.segments.flatMap(({ id, share, origins }) =>
      origins.map((origin) => ({ from: origin.segment_id, to: id, share: share * origin.share })),
    );
    const caption = ["The same customers under both models.", ...after.lineage.map((event) => event.sentence)].join(
      " ",
    );
    return [
      {
        label: `Model ${before.version} to ${after.version}, ${date(after.effective_at_ms)}`,
        caption,
        moves,
        before,
        after,
      },
    ];
  });
  return [lastWindow, ...replacements.reverse()].filter((choice) => choice.moves.length > 0);
}

function nameIn(model, id) {
  return id === 0 ? "New customers" : (model.segments.find((segment) => segment.id === id)?.name ?? `Segment ${id}`);
}

function flowDiagram({ moves, before, after }) {
  const [WIDTH, LABEL, BAR, GAP, SCALE] = [820, 235, 10, 17, 270];
  const rank = (id) => id || Infinity;
  // Stacks one side's bars, and gives each one's next free height.
  const side = (end, model, x, anchor) => {
    const ids = [...new Set(moves.map((move) => move[end]))].sort((a, b) => rank(a) - rank(b));
    const free = new Map();
    let top = GAP / 2;
    const shapes = ids.map((id) => {
      const share = sum(moves.filter((move) => move[end] === id).map((move) => move.share));
      const [y, height, name] = [top, share * SCALE, nameIn(model, id)];
      free.set(id, y);
      top += height + GAP;
      const label = { x: anchor === "end" ? x - 8 : x + BAR + 8, y: y + height / 2 + 4, "text-anchor": anchor };
      return [
        svg("rect", { x, y, width: BAR, height: Math.max(height, 1), rx: 2, fill: colorOf(id) }),
        svg("text", label, svg("title", {}, name), name.length > 30 ? `${name.slice(0, 29)}…` : name),
      ];
    });
    return { shapes, free, height: top };
  };
  const [x0, x1] = [LABEL + BAR, WIDTH - LABEL - BAR];
  const [left, right] = [side("from", before, LABEL, "end"), side("to", after, x1, "start")];
  const ribbons = [...moves]
    .sort((a, b) => rank(a.from) - rank(b.from) || a.to - b.to)
    .map(({ from, to, share }) => {
      const [y0, y1, height, middle] = [left.free.get(from), right.free.get(to), share * SCALE, WIDTH / 2];
      left.free.set(from, y0 + height);
      right.free.set(to, y1 + height);
      const d = `M${x0},${y0} C${middle},${y0} ${middle},${y1} ${x1},${y1} v${height} C${middle},${y1 + height} ${middle},${y0 + height} ${x0},${y0 + height} z`;
      const title = `${nameIn(before, from)} → ${nameIn(after, to)}: ${percent(share, 1)} of customers`;
      return svg("path", { d, fill: colorOf(from), class: from === to ? "stayed" : "moved" }, svg("title", {}, title));
    });
  const viewBox = `0 0 ${WIDTH} ${Math.max(left.height, right.height)}`;
  return svg(
    "svg",
    { class: "flows", viewBox, role: "img", "aria-label": "Flows between segments" },
    ribbons,
    left.shapes,
    right.shapes,
  );
}

function largestMoves({ moves, before, after }) {
  const moved = moves.filter(({ from, to }) => from !== to).sort((a, b) => b.share - a.share);
  const stayed = 1 - sum(moved.map((move) => move.share));
  const rows = moved
    .slice(0, 6)
    .map(({ from, to, share }) => [
      [segmentLabel(from, nameIn(before, from)), el("br"), "→ ", segmentLabel(to, nameIn(after, to))],
      percent(share, 1),
    ]);
  return card(
    "Largest moves",
    `${percent(stayed)} of customers stayed where they were.`,
    rows.length > 0 && table(["Move", "Customers"], rows),
  );
}

let chosenFlow = null;

function flowsSection({ report }) {
  const choices = modelOf(report) ? flowChoices(report) : [];
  if (choices.length === 0) return null;
  const panel = el("div.split");
  const picker = el(
    "select",
    { "aria-label": "Period" },
    choices.map((choice) => el("option", choice.label)),
  );
  const draw = () => {
    const choice = choices[picker.selectedIndex];
    show(panel, card(picker, choice.caption, flowDiagram(choice)), largestMoves(choice));
  };
  picker.selectedIndex = Math.max(
    0,
    choices.findIndex((choice) => choice.label === chosenFlow),
  );
  picker.addEventListener("change", () => {
    chosenFlow = choices[picker.selectedIndex].label;
    draw();
    picker.focus();
  });
  draw();
  return panel;
}
