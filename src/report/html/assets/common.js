// The page's data, and small tools. Text only ever enters the page as text nodes.

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const byId = (id) => document.getElementById(id);
const data = await unpack(byId("data").textContent);
const { trip: tripUnit, total: totalUnit } = data.units;

/** Okabe and Ito's colours, which colour-blind readers can tell apart on light and on dark. */
const PALETTE = ["#1f83c4", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"];
const GREY = "#8a93a1";
const SIGN_COLOUR = "#d11a2a";
const DASHES = [null, "6 3", "2 3", "8 3 2 3"];
const nthStyle = (index) => ({
  colour: PALETTE[index % PALETTE.length],
  dash: DASHES[Math.floor(index / PALETTE.length) % DASHES.length],
});

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

function amount(value) {
  if (value == null) return "n/a";
  const size = Math.abs(value);
  return d3.format(size >= 1000 ? ",.0f" : size >= 1e-3 || size === 0 ? ".4~r" : ".1e")(value);
}
const tripCost = (cost) => amount(cost * tripUnit.factor);
const percent = (value) => (value == null ? "n/a" : d3.format(".1~%")(value));

/** A table's rows as objects. */
function rowsOf(table = {}) {
  const columns = Object.entries(table);
  const row = (_, at) => Object.fromEntries(columns.map(([name, values]) => [name, values[at]]));
  return (columns[0]?.[1] ?? []).map(row);
}

function tableOf(headings, rows) {
  const line = (tag) => (cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const table = element("table", {}, line("th")(headings), ...rows.map(line("td")));
  return element("div", { className: "scroll" }, table);
}

/** Calls `redraw` at the start, and whenever the node's width changes, or its height if that counts. */
function onResize(node, redraw, heightCounts = false) {
  let drawnSize = null;
  const check = () => {
    const size = `${node.clientWidth} ${heightCounts && node.clientHeight}`;
    if (node.clientWidth === 0 || size === drawnSize) return;
    drawnSize = size;
    redraw();
  };
  new ResizeObserver(() => requestAnimationFrame(check)).observe(node);
  check();
}
