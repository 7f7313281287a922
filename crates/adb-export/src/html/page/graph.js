// The graph and its subgraphs. The layout comes on a grid of characters, which is scaled here.

const [COLUMN, ROW, BOX, PADDING] = [7.4, 13.5, 26, 8];

class GraphPane {
  constructor(go) {
    this.go = go;
    this.body = h(".scroll");
    this.element = pane("graph", h("h2", "Graph"), this.body);
  }

  show(moment) {
    if (moment.graphs === this.graphs) return;
    this.graphs = moment.graphs;
    const all = moment.isMissing ? [] : list(moment.graphs).map((ref) => items[ref]);
    replace(this.body, all.map((graph) => this.figure(graph, all.length > 1)), all.length === 0 && empty(moment.isMissing ? LEFT_OUT : "No graph ran."));
    this.reveal();
  }

  reveal() {
    const figure = [...this.body.querySelectorAll("figure.current")].pop();
    reveal(this.body, figure?.querySelector(".node.running, .node.failed") ?? figure?.querySelector(".node.next"));
  }

  figure(graph, isNamed) {
    const [shape, standings, taken] = [items[graph.shape], list(graph.nodes), list(graph.taken)];
    const nodes = shape.nodes.map((node, index) => {
      const [standing, begun, position] = standings[index];
      return { ...node, standing, begun, onclick: position == null || node.terminal ? null : () => this.go(position) };
    });
    const edges = shape.edges.map((edge, index) => ({ ...edge, taken: taken[index], isLatest: graph.latest.includes(index) }));
    return h(
      `figure.${graph.current ? "current" : ""}`,
      isNamed && h("figcaption", graph.within.length > 0 ? `inside ${graph.within.join(" › ")}` : graph.name),
      !graph.complete && empty("Its topology was not recorded, so only what ran is known."),
      shape.size ? picture(shape.size, nodes, edges) : nodeList(nodes, edges),
    );
  }
}

function picture([columns, rows], nodes, edges) {
  const [width, height] = [columns * COLUMN + 6 * PADDING, rows * ROW + PADDING];
  const viewBox = `${-3 * PADDING} ${-PADDING} ${width} ${height}`;
  const style = { width: `${width}px`, "min-width": `${width * 0.62}px` };
  const lines = edges.toSorted((a, b) => a.isLatest - b.isLatest || a.taken - b.taken).map((edge) => line(edge, nodes));
  return svg("svg", { viewBox, style, role: "img", "aria-label": "The graph" }, lines, nodes.map(box));
}

function box({ name, terminal, subgraph, missing, place: [row, left, right], standing, begun, onclick }) {
  const [x, width] = [left * COLUMN, (right - left) * COLUMN];
  const [y, room] = [row * ROW - BOX / 2, right - left - 4];
  const sign = !terminal && svg("path.sign", { d: ICONS[standing], transform: `translate(${x + 7} ${y + 6}) scale(.875)` });
  const letters = [...name];
  const label = letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : name;
  return svg(
    `g.node.${standing}.${terminal ? "terminal" : ""}.${missing ? "missing" : ""}`,
    { onclick, "data-node": name },
    svg("title", `${name}: ${missing ? "there is no such node" : standing}${begun > 1 ? `, ${count(begun, "task")}` : ""}`),
    subgraph && svg("rect", { x: x + 3, y: y + 3, width, height: BOX, rx: 7 }),
    svg("rect", { x, y, width, height: BOX, rx: terminal ? BOX / 2 : 7 }),
    sign,
    svg("text", { x: x + width / 2 + (terminal ? 0 : 7), y: y + BOX / 2 }, label),
    begun > 1 && !terminal && svg("text.times", { x: x + width + 4, y: y + 2 }, `×${begun}`),
  );
}

function line({ from, to, kind, router, corners, taken, isLatest }, nodes) {
  const points = corners.length > 0 ? corners.map(([column, row]) => [column * COLUMN, row * ROW]) : loop(nodes[from].place);
  if (corners.length > 0) {
    // A box is lower than its three rows, so the ends are drawn on to meet it.
    for (const [point, node] of [[points[0], nodes[from]], [points.at(-1), nodes[to]]]) {
      point[1] = node.place[0] * ROW + (Math.sign(point[1] - node.place[0] * ROW) * BOX) / 2;
    }
  }
  const [[x, y], [lastX, lastY]] = [points.at(-1), points.at(-2)];
  const angle = (Math.atan2(y - lastY, x - lastX) * 180) / Math.PI;
  const way = router ? `${kind} ${router}` : kind;
  return svg(
    `g.edge.by-${kind}.${taken > 0 ? "taken" : ""}.${isLatest ? "latest" : ""}`,
    { "data-edge": `${nodes[from].name} ${nodes[to].name}` },
    svg("title", `${nodes[from].name} → ${nodes[to].name} (${way}): ${taken > 0 ? `taken ${count(taken, "time")}` : "not taken"}`),
    svg("path.way", { d: rounded(points) }),
    svg("path.head", { d: "M0 0l-6.5-3.6v7.2z", transform: `translate(${x} ${y}) rotate(${angle})` }),
  );
}

function loop([row, , right]) {
  const [x, y] = [right * COLUMN, row * ROW];
  return [[x, y - 7], [x + 14, y - 7], [x + 14, y + 7], [x, y + 7]];
}

function rounded(points) {
  const toward = ([x, y], [otherX, otherY]) => {
    const share = Math.min(0.5, 7 / (Math.hypot(otherX - x, otherY - y) || 1));
    return [x + (otherX - x) * share, y + (otherY - y) * share];
  };
  const corner = (point, index) => `L${toward(point, points[index])}Q${point} ${toward(point, points[index + 2])}`;
  return `M${points[0]}${points.slice(1, -1).map(corner).join("")}L${points.at(-1)}`;
}

/** For a graph that is too large to draw. */
function nodeList(nodes, edges) {
  const targets = nodes.map(() => []);
  edges.forEach((edge) => edge.taken > 0 && targets[edge.from].push(nodes[edge.to].name));
  const row = ({ name, standing, onclick }, index) =>
    h(`.level.node.${standing}`, { onclick }, icon(standing), h("span", name), h("span.faint", targets[index].length > 0 && `→ ${targets[index].join(", ")}`));
  return h(".levels", empty("It is too large to draw."), nodes.map(row));
}

