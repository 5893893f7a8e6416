// Chart.js, with the page's look.

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = "#667085";
Chart.defaults.borderColor = "#eef0f4";
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.position = "bottom";
Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxWidth: 8, boxHeight: 8, padding: 14 });

const undrawnCharts = [];

// A chart is drawn by drawCharts, once its canvas is on the page and has a size.
function chart(description, config) {
  const canvas = el("canvas", { role: "img", "aria-label": description });
  undrawnCharts.push([canvas, config]);
  return el("div.chart", canvas);
}

function drawCharts() {
  for (const drawn of Object.values(Chart.instances)) if (!drawn.canvas.isConnected) drawn.destroy();
  for (const [canvas, config] of undrawnCharts.splice(0)) new Chart(canvas, config);
}

// Lines of shares or scores over time. Each series is a Chart.js dataset with a `color`.
function timeChart(description, times, series, format, yAxis = {}) {
  const datasets = series.map(({ color, ...rest }) => ({
    borderColor: color,
    backgroundColor: color,
    borderWidth: 2,
    pointRadius: times.length > 1 ? 0 : 4,
    ...rest,
  }));
  return chart(description, {
    type: "line",
    data: { labels: times.map((time) => date(time)), datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { grid: { display: false }, ticks: { maxTicksLimit: 6, maxRotation: 0 } },
        y: { ticks: { callback: (value) => format(value), maxTicksLimit: 6 }, ...yAxis },
      },
      plugins: { tooltip: { callbacks: { label: (item) => `${item.dataset.label}: ${format(item.raw)}` } } },
    },
  });
}
