// One trace on the screen: the cursor, the ways to move it, and the panes that follow it.

/** Each is a key, an icon and what it does. Those that go back have their icons mirrored. */
const BUTTONS = [
  [["<", "start", "The start"], [",", "node", "Previous node", true]],
  [["R", "out", "Back to the caller"], ["S", "into", "Step back"], ["N", "over", "Previous line", true]],
  [["n", "over", "Next line"], ["s", "into", "Step into"], ["r", "out", "Return from this call"]],
  [[".", "node", "Next node"], [">", "start", "The end", true]],
];

/** In a narrow window, one of these is shown at a time. */
const VIEWS = ["Run", "Code", "Inspect"];

class Viewer {
  /** `onMove` hears of each position, and whether it only continues a movement. `marks` go on the timeline. */
  constructor(trace, marks, onMove) {
    Object.assign(this, { trace, onMove, tasks: trace.worksOf("task").map((task) => task.start) });
    const findings = trace.findings.map(({ position, level, message }) => ({ position, level, title: message }));
    const bookmarks = trace.bookmarks.map(([position, note]) => ({ position, level: "bookmark", title: note || "A bookmark" }));
    this.timeline = new Timeline(trace, [...bookmarks, ...marks, ...findings], (position, goesOn) => this.go(trace.nearest(position), { goesOn }));
    this.tree = new TreePane(trace, (work) => this.open(work));
    this.graph = new GraphPane((position) => this.go(position));
    this.inspector = new Inspector(trace, this);
    const [source, scope] = [new SourcePane(trace), scopePane(trace)];
    this.panes = [this.timeline, this.tree, this.graph, source, scope, this.inspector];
    [this.banner, this.status, this.remark] = [h(".banner"), h(".status"), h(".remark", { role: "status" })];
    this.switches = VIEWS.map((view) => h("button", { role: "tab", onclick: () => this.bringForward(view) }, view));
    this.columns = h(`main.${trace.works.length > 0 ? "" : "workless"}`, h(".column", this.tree.element, this.graph.element), h(".column", source.element, scope.element), h(".column", this.inspector.element));
    const toolbar = h(".toolbar", BUTTONS.map((group) => h(".buttons", group.map((it) => this.button(...it)))), this.status);
    const switches = h("nav.tabs.views", { role: "tablist" }, this.switches);
    this.element = h(".viewer", this.banner, this.notices(), h(".transport", toolbar, this.timeline.element, this.remark), switches, this.columns);
    this.bringForward(trace.works.length > 0 ? "Run" : "Code");
    this.showFinding(0);
  }

  button(key, name, title, isMirrored) {
    const attributes = { title: `${title} (${key})`, "aria-label": title, onclick: () => this.press(key) };
    return h("button", attributes, icon(name, isMirrored ? "mirrored" : ""), MOVES.includes(key) && h("kbd", key));
  }

  notices() {
    const { warnings, leftOut, name } = this.trace;
    const more = warnings.length > 1 && " Findings lists more.";
    const budget = `To stay within ${contents.size}, this page leaves out ${leftOut.join("; ")}. \`adb replay\` on ${name} has everything.`;
    return [warnings.length > 0 && h("p.notice", prose(sentence(warnings[0])), more), leftOut.length > 0 && h("p.notice.budget", prose(budget))];
  }

  showFinding(index) {
    const { findings } = this.trace;
    const finding = findings[(this.finding = index)];
    if (!finding) return;
    const turn = (by, name, title) => h("button", { title, "aria-label": title, onclick: () => this.press(by) }, icon(name));
    const pager = findings.length > 1 && h(".pager", turn("F", "back", "Previous finding"), `${index + 1} of ${findings.length}`, turn("f", "fold", "Next finding"));
    const link = h("button.link", { onclick: () => this.go(finding.position) }, `@${finding.position}`);
    replace(this.banner, h(`article.finding.${finding.level}`, describeFinding(finding, link), pager));
  }

  bringForward(view) {
    this.columns.dataset.view = view;
    this.switches.forEach((button, index) => button.setAttribute("aria-selected", VIEWS[index] === view));
    if (this.moment) this.draw();
    this.graph.reveal();
  }

  /** Acts on a key, and tells whether it knew it. */
  press(key, goesOn = false) {
    const { trace, tasks, moment: { position, targets } } = this;
    const toward = (target) => this.go(target, { goesOn, direction: Math.sign(target - position) });
    const turn = (by) => {
      const isThere = trace.findings[this.finding]?.position === position;
      this.showFinding((this.finding + (isThere ? by : 0) + trace.findings.length) % trace.findings.length || 0);
      if (trace.findings.length > 0) this.go(trace.findings[this.finding].position);
    };
    const actions = {
      "<": () => toward(0),
      ">": () => toward(trace.end),
      ",": () => toward(tasks[bisect(tasks, (start) => start >= position) - 1] ?? 0),
      ".": () => toward(tasks[bisect(tasks, (start) => start > position)] ?? trace.end),
      ArrowLeft: () => toward(Math.max(0, position - 1)),
      ArrowRight: () => toward(Math.min(trace.end, position + 1)),
      f: () => turn(1),
      F: () => turn(-1),
      "+": () => this.timeline.zoomBy(2),
      "=": () => this.timeline.zoomBy(2),
      "-": () => this.timeline.zoomBy(1 / 2),
      0: () => this.timeline.zoomBy(0),
    };
    if (Object.hasOwn(targets, key)) {
      if (trace.lines) this.bringForward("Code");
      toward(targets[key]);
    } else if (Object.hasOwn(actions, key)) actions[key]();
    else return false;
    return true;
  }

  open(work) {
    this.go(work.start, { work });
    this.inspector.choose("Details");
    this.bringForward("Inspect");
  }

  go(position, { goesOn = false, direction = 0, work } = {}) {
    this.show(position, direction, work);
    this.onMove(this.moment.position, goesOn);
  }

  /** `work` is what was chosen, as a step starts where its first task does. */
  show(position, direction, work) {
    this.moment = this.trace.moment(this.trace.nearest(position, direction));
    this.work = work ?? this.moment.work;
    const instead = position > this.trace.end ? "is past the end of the trace" : "is left out of this page";
    replace(this.remark, this.moment.position !== position && `Position ${position} ${instead}, so this is ${this.moment.position}.`);
    const found = this.trace.findings.findIndex((finding) => finding.position === position);
    if (found >= 0 && this.trace.findings[this.finding].position !== position) this.showFinding(found);
    this.draw();
  }

  draw() {
    const { position, kind, name, node, step, time } = this.moment;
    const what = kind ? [kind.replaceAll("_", " "), name && name !== node && ` ${name}`] : position === 0 ? "the start" : position === this.trace.end && "the end";
    const onchange = ({ target }) => {
      if (/^@?\d+$/.test(target.value.trim())) this.go(Number(target.value.trim().replace("@", "")));
    };
    this.field ??= h("input", { "aria-label": "Go to a position", inputmode: "numeric", size: String(this.trace.end).length, onchange });
    this.field.value = position;
    if (!this.words) add(this.status, [(this.words = h("span.words")), h("label", "@", this.field, h("span.faint", `of ${this.trace.end}`))]);
    replace(this.words, h("span.what", what), node && h("b", node), step != null && h("span.faint", `step ${step}`), h("span.faint", time));
    this.panes.forEach((pane) => pane.show(this.moment, this.work));
  }
}

