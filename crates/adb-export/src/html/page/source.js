// The source of the code at the cursor, with variables beside their lines; and the variables and the stack in full.

class SourcePane {
  constructor(trace) {
    this.trace = trace;
    this.title = h("span.where");
    this.body = h(".scroll");
    this.element = pane("source", [h("h2", "Source"), this.title], this.body);
    this.marked = [];
  }

  show(moment) {
    const place = items[moment.source];
    const file = items[place?.file];
    const name = place?.function && h("span.faint", ` in ${place.function}`);
    const modified = file?.modified && h("span.tag.warn", "saved after the program started");
    replace(this.title, file && h("span", { title: file.path }, `${file.name}:${place.line}`), name, modified);
    if (!file?.lines?.length) {
      this.file = null;
      return replace(this.body, empty(this.absence(moment, file)));
    }
    if (file !== this.file) this.open(file);
    for (const line of this.marked) {
      line.classList.remove("current", "near", "skipped", "raises");
      line.querySelector(".beside")?.remove();
    }
    this.marked = [];
    const line = (number) => {
      const element = this.lines[number - 1] ?? h("div");
      this.marked.push(element);
      return element;
    };
    for (const [first, last] of items[place.skipped]) {
      for (let number = first; number <= last; number++) line(number).classList.add("skipped");
    }
    line(place.line).classList.add(place.current ? "current" : "near");
    line(place.line).classList.toggle("raises", ["raise", "unwind"].includes(moment.kind));
    const variables = new Map(rowsOf(moment.variables).map((row) => [row.label, row]));
    for (const [number, label] of [...items[place.names], [place.line, "(result)"]]) {
      const row = variables.get(label);
      if (!row || row.value.definition || row.value.repr == null) continue;
      const beside = line(number).querySelector(".beside") ?? line(number).appendChild(h("span.beside"));
      add(beside, [h("span", { title: row.doubt && DOUBTS[row.doubt][1] }, `${label} ${row.doubt ? "≈" : "="} ${row.value.repr}`)]);
    }
    reveal(this.body, this.lines[place.line - 1], 48);
  }

  absence(moment, file) {
    if (moment.isMissing) return LEFT_OUT;
    if (file) return file.lines ? "The trace does not have this file's text." : "This file's text is left out of this page.";
    if (!this.trace.lines) return "This trace is graph-only: it has no lines, so steps go from event to event.";
    if (!moment.work) return "No user code runs here.";
    return [h("b", titleOf(moment.work)), " has no user code of its own. Details has its input and output."];
  }

  open(file) {
    const piece = (it) => (typeof it === "string" ? it : h(`span.${it[0]}`, it[1]));
    const findings = new Map(this.trace.findings.filter((it) => it.file === file.path).reverse().map((it) => [it.line, it]));
    this.file = file;
    this.lines = file.lines.map((pieces, index) => {
      const finding = findings.get(index + 1);
      const sign = finding && h("span.sign", { title: finding.message }, icon(finding.level));
      return h(".line", h("span.number", sign, index + 1), h("code", pieces.map(piece)));
    });
    replace(this.body, h(".code", this.lines));
  }
}

function scopePane(trace) {
  const tree = new ValueTree();
  let previous;
  const variables = (moment) => {
    const earlier = moment.frame != null && previous?.frame === moment.frame ? previous.variables : null;
    previous = moment;
    return list(moment.variables).length > 0 ? tree.draw(moment.variables, earlier) : empty(moment.isMissing ? LEFT_OUT : "There are no variables here.");
  };
  const level = (ref) => {
    const [kind, name, file, line] = items[ref];
    const sign = Object.hasOwn(ICONS, kind) ? icon(kind) : h("span.icon");
    return h(".level", sign, h("span", name), h("span.faint", kind === "frame" ? [file, line && `:${line}`] : kind !== "gap" && kind));
  };
  return new Tabs("scope", [
    { name: "Variables", key: (moment) => moment.position, draw: variables },
    { name: "Stack", key: (moment) => moment.stack, draw: (moment) => moment.isMissing ? empty(LEFT_OUT) : h(".levels", list(moment.stack).map(level)) },
    { name: "About", key: () => "", draw: () => h("pre.about", trace.about) },
  ]);
}

