// The page: its heading, its keys, and its address. That is `#at=236`, or in a diff `#a=236` and `#b=236`.

const KEYS = [
  ["n", "N", "Next line / previous line"],
  ["s", "S", "Step into a call / step back"],
  ["r", "R", "Return from this call / back to its caller"],
  [".", ",", "Next node / previous node"],
  ["f", "F", "Next finding / previous finding"],
  ["→", "←", "Next position / previous position"],
  [">", "<", "The end / the start"],
  ["+", "-", "Zoom the timeline in / out"],
];

class App {
  constructor() {
    this.traces = contents.traces.map((index) => new Trace(index));
    this.diff = contents.diff;
    this.names = this.diff ? ["a", "b"] : ["at"];
    this.viewers = [];
    [this.heading, this.stage] = [h(".heading"), h(".stage")];
    const keys = KEYS.map(([forward, back, what]) => h("p", h("kbd", forward), h("kbd", back), what));
    const hint = h("p.faint", "The address has the position, so Back undoes a move and a link leads to the same place.");
    this.help = h("dialog", { onclick: () => this.help.close() }, h("h2", "Keys"), keys, hint);
    const tool = (name, title, onclick) => h("button.tool", { title, "aria-label": title, onclick }, icon(name));
    const tools = [tool("theme", "Light or dark", switchTheme), tool("keys", "Keys (?)", () => this.help.showModal())];
    document.title = `${this.traces.map((trace) => trace.name).join(" and ")} · adb`;
    document.getElementById("unstarted").remove();
    document.body.append(h("header.masthead", h("span.logo", "adb"), this.heading, tools), this.stage, this.help);
    addEventListener("hashchange", () => this.follow());
    addEventListener("keydown", (event) => this.press(event));
    this.follow();
  }

  /** Shows what the address says. */
  follow() {
    this.pending = clearTimeout(this.timer);
    const [, name, position] = /^#(\w+)=(\d+)$/.exec(location.hash) ?? [];
    const side = this.names.indexOf(name);
    if (side >= 0) this.enter(side).show(Number(position));
    else if (this.diff) this.enter(null);
    else {
      this.enter(0).show(this.traces[0].opening);
      writeAddress("replaceState", `#at=${this.viewer.moment.position}`);
    }
  }

  /** A drag or a held key makes one entry in the history, which is written when it rests: browsers limit how often. */
  remember(hash, goesOn) {
    clearTimeout(this.timer);
    if (this.pending && !goesOn) writeAddress("replaceState", this.pending);
    this.pending = goesOn ? hash : null;
    if (goesOn) this.timer = setTimeout(() => this.remember(hash, false), 150);
    else writeAddress("pushState", hash);
  }

  /** Goes to a position in one of the traces, by default where its cursor was; or with no side to their differences. */
  go(side, position) {
    const viewer = this.enter(side);
    if (viewer) viewer.go(position ?? viewer.moment?.position ?? viewer.trace.opening);
    else this.remember("#diff");
  }

  enter(side) {
    if (side === this.side) return this.viewer;
    this.side = side;
    this.viewer = side == null ? null : (this.viewers[side] ??= this.makeViewer(side));
    if (!this.viewer) this.comparison ??= comparison(this.diff, this.traces, (side, position) => this.go(side, position));
    replace(this.stage, this.viewer?.element ?? this.comparison);
    const tab = (to, ...label) => h("button", { role: "tab", "aria-selected": to === side, onclick: () => this.go(to) }, label);
    const runs = () => this.traces.map((trace, index) => tab(index, sideTag(index), trace.name));
    const title = this.diff ? h("nav.tabs", { role: "tablist" }, tab(null, "Differences"), runs()) : h("h1", this.traces[0].name);
    replace(this.heading, title, this.viewer && summary(this.viewer.trace));
    return this.viewer;
  }

  makeViewer(side) {
    const pin = ({ position_a, position_b, message }) => ({ position: [position_a, position_b][side], level: "differs", title: message });
    const marks = (this.diff?.differences ?? []).map((ref) => pin(items[ref]));
    return new Viewer(this.traces[side], marks, (position, goesOn) => this.remember(`#${this.names[side]}=${position}`, goesOn));
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input") || this.help.open) return;
    if (event.key === "?") this.help.showModal();
    else if (this.viewer?.press(event.key, event.repeat)) event.preventDefault();
  }
}

function writeAddress(method, hash) {
  try {
    if (hash !== location.hash) history[method](null, "", hash);
  } catch {
    // A sandboxed frame forbids it, and the page works without.
  }
}

function summary({ status, ending, verdict, findings, warnings, contents }) {
  const level = findings[0]?.level === "problem" ? "bad" : verdict || warnings.length > 0 ? "warn" : "good";
  return [
    h(`span.tag.${{ finished: "plain", failed: "bad", unfinished: "warn" }[status]}`, ending),
    h(`span.tag.${level}`, verdict ?? "no findings"),
    h("span.faint.contents", contents),
  ];
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

new App();
