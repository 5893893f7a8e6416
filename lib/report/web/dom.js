// Everything on the page is built by these functions, from elements and text nodes. No string is ever parsed as markup.

function fill(node, properties, children) {
  const { style, on, ...attributes } = properties;
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const [name, value] of Object.entries(style ?? {})) node.style.setProperty(name, value);
  for (const [name, listener] of Object.entries(on ?? {})) node.addEventListener(name, listener);
  node.append(...nodesOf(children));
  return node;
}

// Lists are flattened, and false, null and undefined are left out, so that a child can be conditional.
const nodesOf = (children) => [children].flat(Infinity).filter((child) => child !== false && child != null);

// As in el("p.note", "text") or el("a", { href: "#top" }, "text").
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, children[0]?.constructor === Object ? children.shift() : {}, children);
}

const svg = (tag, properties, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const show = (node, ...children) => node.replaceChildren(...nodesOf(children));
const note = (...children) => el("p.note", children);
const pill = (tone, text) => el(`span.pill.${tone}`, text);
const banner = (tone, text) => el(`p.banner.${tone}`, text);
const card = (title, caption, ...children) => el("div.card", el("h3", title), caption && note(caption), children);
const fact = (label, value) => el("div", el("dt", label), el("dd", value));
const tile = (label, value, detail) => el("div.tile", el("span", label), el("strong", value), el("small", detail));

// The first `textColumns` columns are aligned to the left, and the rest to the right.
function table(headings, rows, textColumns = 1) {
  const cells = (tag, row) => row.map((cell, column) => el(column < textColumns ? tag : `${tag}.number`, cell));
  const body = rows.map((row) => el("tr", cells("td", row)));
  return el("div.scroll", el("table", el("thead", el("tr", cells("th", headings))), el("tbody", body)));
}

// Folds that are open stay open when fresh data redraws them.
const openFolds = new Set();
function fold(key, summary, ...children) {
  const toggle = (event) => (event.target.open ? openFolds.add(key) : openFolds.delete(key));
  const node = el("details", { on: { toggle } }, el("summary", summary), children);
  node.open = openFolds.has(key);
  return node;
}

function meter(share, color) {
  return el("span.meter", el("span", { style: { width: `${100 * share}%`, background: color } }));
}

async function fetchJson(path) {
  // Resolved by hand, because a browser refuses to fetch relative to an address that holds a password.
  const response = await fetch(new URL(path, location.origin + location.pathname), {
    signal: AbortSignal.timeout(30000),
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}
