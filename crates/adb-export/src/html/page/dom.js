// Making elements. A string always becomes a text node, so nothing that was recorded is ever parsed as markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.link.faint", {title, onclick}, ...children)`. The attributes are optional; empty children are dropped. */
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag || "div"), classes, rest);
}

function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS(SVG, tag), classes, rest);
}

function fill(element, classes, rest) {
  element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (value != null) element.setAttribute(name, value);
  }
  return add(element, rest);
}

function add(element, children) {
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

function replace(element, ...children) {
  element.replaceChildren();
  return add(element, children);
}

/** Strokes on a grid of 16. */
const ICONS = {
  done: "M3.5 8.5l3 3 6-7",
  cached: "M3.5 5h9M3.5 8h9M3.5 11h9",
  failed: "M4 4l8 8M12 4l-8 8",
  interrupted: "M6 4v8M10 4v8",
  cancelled: "M8 3a5 5 0 100 10A5 5 0 008 3M4.5 11.5l7-7",
  unfinished: "M3.5 8h.1M8 8h.1M12.5 8h.1",
  running: "M5.5 4v8l6.5-4z",
  next: "M3 8h10M9 4l4 4-4 4",
  waiting: "M8 3a5 5 0 100 10A5 5 0 008 3M8 5.5V8h2.5",
  pending: "M8 8h.1",
  skipped: "M5 8h6",
  run: "M6 2h4v3.5H6zM2 10.5h4V14H2zM10 10.5h4V14h-4zM8 5.5V8M4 10.5V8h8v2.5",
  step: "M8 2.5l6 3-6 3-6-3zM2 10l6 3 6-3",
  task: "M8 5a3 3 0 100 6 3 3 0 000-6M8 2v3M8 11v3",
  grow: "M9.5 3H13v3.5M13 3L9.3 6.7M6.5 13H3V9.5M3 13l3.7-3.7",
  model: "M8 2l1.6 4.4L14 8l-4.4 1.6L8 14l-1.6-4.4L2 8l4.4-1.6z",
  tool: "M13.5 5a3.3 3.3 0 01-4.4 3.6L4.5 13.3 2.7 11.5l4.7-4.6A3.3 3.3 0 0111 2.5L9 4.6 11.4 7z",
  retriever: "M7 3a4 4 0 100 8 4 4 0 000-8M10 10l3.5 3.5",
  problem: "M8 2.5l6 10.5H2zM8 6.5v3M8 11.2v.1",
  hint: "M8 2a6 6 0 100 12A6 6 0 008 2M8 7.5V11M8 5.2v.1",
  differs: "M8 2.5L13.5 8 8 13.5 2.5 8z",
  bookmark: "M4.5 2.5h7v11L8 10.8l-3.5 2.7z",
  fold: "M6 4l4 4-4 4",
  back: "M10 4L6 8l4 4",
  start: "M4 3.5v9M12 4L7.5 8l4.5 4",
  node: "M3.5 4l4 4-4 4M8.5 4l4 4-4 4",
  over: "M2.5 8a5.5 5.5 0 0110.5-1.5M13.5 3v3.8H9.7M8 12h.1",
  into: "M8 2v7.5M4.8 6.5L8 9.7l3.2-3.2M8 13.3h.1",
  out: "M8 10V2.5M4.8 5.5L8 2.3l3.2 3.2M8 13.3h.1",
  theme: "M8 2a6 6 0 100 12A6 6 0 008 2v12M8 5l4-1M8 8.5l5.5-2M8 11.5l6-2.5",
  keys: "M8 2a6 6 0 100 12A6 6 0 008 2M6.3 6.3C6.5 4.3 9.8 4.5 9.7 6.5 9.6 7.7 8 7.7 8 9M8 11.2v.1",
};

function icon(name, classes = "") {
  return svg(`svg.icon.is-${name}.${classes}`, { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: ICONS[name] }));
}

const grouped = (number) => number.toLocaleString("en");
const count = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
const empty = (...text) => h("p.empty", ...text);
const LEFT_OUT = "This position is left out of this page.";

/** The engine's sentences have code between backticks. */
function prose(text) {
  const pieces = text.split("`");
  return pieces.length % 2 ? pieces.map((piece, index) => (index % 2 ? h("code", piece) : piece)) : text;
}

/** The first index at which a sorted array passes a test. */
function bisect(array, passes) {
  let [low, high] = [0, array.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(array[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Scrolls one pane, and only if something in it is out of sight. */
function reveal(body, element, margin = 24) {
  // Measuring lays the page out, so it is left until all panes have changed, and done once for each frame.
  if (toReveal.size === 0) requestAnimationFrame(revealAll);
  toReveal.set(body, [element, margin]);
}

const toReveal = new Map();

function revealAll() {
  toReveal.forEach(([element, margin], body) => element?.isConnected && scrollTo(body, element, margin));
  toReveal.clear();
}

function scrollTo(body, element, margin) {
  const [outer, inner] = [body.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.top < outer.top + margin || inner.bottom > outer.bottom - margin) {
    body.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) * 0.4;
  }
}

/** The last of many items, under a button for those before them. */
function lastFew(items, few, noun, draw) {
  const from = Math.max(0, items.length - few);
  const onclick = () => more.replaceWith(lastFew(items.slice(0, from), 100, noun, draw));
  const more = from > 0 && h("button.more", { onclick }, `Show ${count(from, `earlier ${noun}`)}`);
  return h(".list", more, items.slice(from).map((item, index) => draw(item, from + index)));
}

/** A heading that folds. Its body is made when it is first opened. */
function folded(summary, body, isOpen = false) {
  const element = h("details", h("summary", icon("fold"), summary));
  const make = () => element.children.length === 1 && add(element, [body()]);
  element.ontoggle = make;
  if ((element.open = isOpen)) make();
  return element;
}

/** A pane whose heading has a button that gives it the room of them all. */
function pane(name, heading, body) {
  const onclick = () => grow.setAttribute("aria-pressed", element.classList.toggle("grown"));
  const grow = h("button.tool.grow", { title: "Maximise or restore", "aria-pressed": "false", onclick }, icon("grow"));
  const element = h(`section.pane.${name}`, h("header", heading, grow), body);
  return element;
}

/** A pane with tabs. Each tab is `{name, badge, key, draw, drawn}`, and is drawn again only when its key changes. */
class Tabs {
  constructor(name, tabs) {
    this.tabs = tabs;
    this.body = h(".scroll", { role: "tabpanel" });
    this.buttons = tabs.map((tab) => h("button", { role: "tab", onclick: () => this.choose(tab.name) }, tab.name, tab.badge));
    this.element = pane(name, h(".tabs", { role: "tablist" }, this.buttons), this.body);
    this.front = tabs[0];
  }

  choose(name) {
    this.front = this.tabs.find((tab) => tab.name === name);
    this.body.scrollTop = 0;
    this.show(this.moment);
  }

  show(moment) {
    this.moment = moment;
    this.buttons.forEach((button, index) => button.setAttribute("aria-selected", this.tabs[index] === this.front));
    const key = `${this.front.name} ${this.front.key(moment)}`;
    if (key === this.key) return;
    this.key = key;
    replace(this.body, this.front.draw(moment));
    this.front.drawn?.(this.body);
  }
}

