// Draws the figures that Python prepared, and runs the map. A user's text reaches the page through
// textContent alone. It never goes to Plotly, which reads labels as markup.
"use strict";

const PALETTE = [
  "#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf",
  "#393b79", "#fdbf6f", "#006d2c", "#ff9896", "#7b1fa2", "#9ecae1", "#8c6d31", "#98df8a", "#c51b7d",
  "#c5b0d5", "#00695c",
];
const RAMP = [
  "#440154", "#482173", "#433e85", "#38588c", "#2d708e", "#25858e", "#1e9b8a", "#2ab07f", "#52c569",
  "#86d549", "#c2df23", "#fde725",
];
const FAINT = "#d9dde2";
// Nodes drawn at a time. WebGL starts slowly, and not every browser has it.
const MOST_IN_SVG = 5000, MOST_IN_WEBGL = 30000;
const MOST_MARKED = 200, MOST_LISTED = 12;
const CONFIG = { responsive: true, displayModeBar: false, showTips: false };
const STYLE = { font: { family: "system-ui, sans-serif" }, margin: { t: 10, r: 10, b: 45, l: 55 } };

const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch(colour) {
  return element("span", { className: "swatch", style: `background: ${colour}` });
}

function decoded(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  return bytes.buffer;
}

function inflated(id) {
  const stream = new Blob([decoded(byId(id).textContent)]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("deflate"))).text();
}

function colourOf(colouring, code) {
  if (code < 0) return FAINT;
  if (!colouring.ordered) return PALETTE[code % PALETTE.length];
  return RAMP[Math.round((code * (RAMP.length - 1)) / Math.max(colouring.classes.length - 1, 1))];
}

// A number in [0, 1) that looks random. Zooming in thus adds nodes to those drawn, and drops none.
function lot(node) {
  const mixed = Math.imul(node ^ (node >>> 15), 0x85ebca6b);
  return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
}

class NodeMap {
  constructor(data) {
    this.total = data.total;
    this.ids = data.ids.split("\n");
    this.names = data.names?.split("\n");
    [this.x, this.y] = [data.x, data.y].map((axis) => new Uint16Array(decoded(axis)));
    this.edges = new Uint32Array(decoded(data.edges));
    this.colourings = data.colourings.map((c) => ({ ...c, codes: new Int16Array(decoded(c.codes)) }));
    // The families, if there are any, and the groups come before the user's own columns.
    this.divisions = this.colourings.slice(0, data.divisions);
    [this.colouring, this.groups] = [this.divisions[0], this.divisions.at(-1)];
    this.webgl = this.ids.length > MOST_IN_SVG && !!element("canvas").getContext("webgl");
    this.plot = byId("map");
    this.view = null; // [[left, right], [bottom, top]], when zoomed in
    this.alone = null; // the class that was picked in the legend
    this.marked = [];
  }

  async start() {
    this.showLegend();
    await this.draw();
    this.plot.on("plotly_hover", ({ points }) => this.showTip(points[0].customdata));
    this.plot.on("plotly_click", ({ points }) => this.showTip(points[0].customdata));
    this.plot.on("plotly_unhover", () => (byId("tip").hidden = true));
    this.plot.on("plotly_relayout", (change) => {
      const { xaxis, yaxis } = this.plot.layout;
      if (!change.autosize) this.zoom(xaxis.autorange ? null : [xaxis.range, yaxis.range]);
    });
    byId("search").oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.search(byId("search").value.trim()), 150);
    };
    byId("reset").onclick = () => {
      this.view = this.alone = null;
      this.showLegend();
      this.search((byId("search").value = ""));
    };
    byId("colouring").append(...this.colourings.map((c) => element("option", {}, c.name)));
    byId("colouring").onchange = ({ target }) => {
      [this.colouring, this.alone] = [this.colourings[target.selectedIndex], null];
      this.showLegend();
      this.draw();
    };
    document.querySelectorAll(".members").forEach((table) => {
      table.querySelectorAll("td:first-child").forEach((cell, code) => {
        cell.prepend(swatch(colourOf(this.groups, code)));
      });
    });
  }

  zoom(view) {
    this.view = view;
    this.draw();
  }

  // The nodes in view that have an edge, thinned at random to as many as draw quickly.
  visible() {
    const [[left, right], [bottom, top]] = this.view ?? [[0, Infinity], [0, Infinity]];
    const { x, y, groups } = this, inside = [];
    for (let k = 0; k < x.length; k++) {
      const within = x[k] >= left && x[k] <= right && y[k] >= bottom && y[k] <= top;
      if (within && groups.codes[k] >= 0) inside.push(k);
    }
    const share = (this.webgl ? MOST_IN_WEBGL : MOST_IN_SVG) / inside.length;
    return { inside: inside.length, nodes: inside.filter((k) => lot(k) < share) };
  }

  points(nodes, marker) {
    const [x, y] = [this.x, this.y].map((axis) => nodes.map((k) => axis[k]));
    const type = this.webgl ? "scattergl" : "scatter";
    return { type, x, y, customdata: nodes, marker, mode: "markers", hoverinfo: "none" };
  }

  lines() {
    const x = [], y = [];
    this.edges.forEach((node, k) => {
      x.push(this.x[node], ...(k % 2 ? [null] : []));
      y.push(this.y[node], ...(k % 2 ? [null] : []));
    });
    const line = { width: 0.5, color: "#d0d5db" };
    return { type: this.webgl ? "scattergl" : "scatter", x, y, line, mode: "lines", hoverinfo: "skip" };
  }

  draw() {
    const { inside, nodes } = this.visible(), { codes, classes } = this.colouring;
    const code = (k) => (this.alone === null || codes[k] === this.alone ? codes[k] : -1);
    // Grey nodes go underneath, and the others in no order, so that no class hides another.
    nodes.sort((a, b) => (code(a) >= 0) - (code(b) >= 0) || lot(a) - lot(b));
    const steps = Math.max(classes.length, 1);
    const marker = {
      size: Math.min(Math.max(this.plot.clientWidth / 3 / Math.sqrt(nodes.length), 3), 10),
      color: nodes.map(code),
      colorscale: Array.from({ length: steps + 1 }, (_, k) => [k / steps, colourOf(this.colouring, k - 1)]),
      cmin: -1,
      cmax: steps - 1,
    };
    const rings = { size: 16, symbol: "circle-open", color: "#000", line: { width: 2.5 } };
    const marked = this.marked.filter((k) => this.groups.codes[k] >= 0);
    const axis = (k) => ({ visible: false, ...(this.view ? { range: this.view[k] } : { autorange: true }) });
    const layout = { xaxis: axis(0), yaxis: { ...axis(1), scaleanchor: "x" }, showlegend: false };
    byId("shown").textContent = this.caption(nodes.length, inside);
    const traces = [this.lines(), this.points(nodes, marker), this.points(marked, rings)];
    const margin = { t: 8, r: 8, b: 8, l: 8 };
    return Plotly.react(this.plot, traces, { ...layout, margin }, { ...CONFIG, doubleClick: "autosize" });
  }

  caption(drawn, inside) {
    const held = this.ids.length, alone = this.groups.codes.reduce((sum, code) => sum + (code < 0), 0);
    return [
      held < this.total && `This page holds a random sample of ${counted(held)} of the ${counted(this.total)} nodes.`,
      drawn < inside && `A random sample is drawn: ${counted(drawn)} of the ${counted(inside)} nodes in view. Zoom in for more; the search finds the others.`,
      alone && `Not drawn: ${counted(alone)} with no edge.`,
    ].filter(Boolean).join(" ");
  }

  label(node) {
    return this.names?.[node] ? `${this.names[node]} (${this.ids[node]})` : this.ids[node];
  }

  showTip(node) {
    const known = this.colourings.filter((c) => c.codes[node] >= 0);
    const rows = known.map((c) => `${c.name}: ${c.classes[c.codes[node]]}`);
    Object.assign(byId("tip"), { textContent: [this.label(node), ...rows].join("\n"), hidden: false });
  }

  showLegend() {
    const buttons = this.colouring.classes.map((name, code) => {
      const onclick = () => {
        this.alone = this.alone === code ? null : code;
        buttons.forEach((button, k) => (button.ariaPressed = k === this.alone));
        this.draw();
      };
      return element("button", { onclick }, swatch(colourOf(this.colouring, code)), name);
    });
    byId("legend").replaceChildren(...(buttons.length > 1 ? buttons : []));
  }

  // Whole ids and names come first, and then those that contain the query, in any case.
  search(query) {
    const whole = [], partial = [], pattern = query.toLowerCase();
    for (let k = 0; query && k < this.ids.length; k++) {
      if (this.ids[k] === query || this.names?.[k] === query) whole.push(k);
      else if (this.label(k).toLowerCase().includes(pattern)) partial.push(k);
    }
    const found = whole.concat(partial);
    this.marked = (whole.length ? whole : partial).slice(0, MOST_MARKED);
    const where = this.ids.length < this.total ? " in this page's sample" : "";
    const tally = query && `${counted(found.length)} found${where}${found.length > MOST_LISTED ? ", such as" : ""}`;
    byId("matches").replaceChildren(tally, ...found.slice(0, MOST_LISTED).map((k) => this.match(k)));
    byId("tip").hidden = true;
    this.draw();
  }

  match(node) {
    const group = this.groups.codes[node];
    // About a hundred nodes of an even map lie this near.
    const reach = Math.min(2 ** 16 * 5 / Math.sqrt(this.ids.length), 2 ** 14);
    const onclick = () => {
      this.marked = [node];
      this.zoom([this.x[node], this.y[node]].map((at) => [at - reach, at + reach]));
      this.showTip(node);
    };
    const text = `${this.label(node)}: ${group < 0 ? "no edge" : `group ${group}`}`;
    return element("button", { onclick, disabled: group < 0 }, text);
  }
}

async function main() {
  const [library, json] = await Promise.all([inflated("library"), inflated("data")]);
  document.head.append(element("script", { textContent: library }));
  const { map, figures } = JSON.parse(json);
  if (map) await new NodeMap(map).start();
  for (const [id, { data, layout }] of Object.entries(figures)) {
    const draw = () => Plotly.react(byId(id), data, { ...STYLE, ...layout }, CONFIG);
    // A folded section has no width to draw in.
    const fold = byId(id).closest("details:not([open])");
    if (fold) fold.addEventListener("toggle", draw, { once: true });
    else await draw();
  }
  document.body.dataset.ready = true;
}

main();
