// The run tree: runs, steps, tasks and calls, each with how it ended and what it came to.

class TreePane {
  constructor(trace, open) {
    this.trace = trace;
    this.closed = new Set();
    const findings = new Map(trace.findings.toReversed().map((finding) => [finding.work, finding]));
    this.rows = new Map(trace.works.map((work) => [work, this.row(work, findings.get(work.index), open)]));
    this.body = h(".scroll", [...this.rows.values()], trace.works.length === 0 && trace.none("run tree row", "No graph, model or tool ran."));
    this.element = pane("tree", h("h2", "Run"), this.body);
  }

  row(work, finding, open) {
    const [words, doubt] = gist(this.trace.details.get(work.index));
    const fold = (event) => {
      event.stopPropagation();
      if (!this.closed.delete(work)) this.closed.add(work);
      this.fold();
    };
    return h(
      `button.work.${work.outcome}`,
      { onclick: () => open(work), style: { "--depth": Math.min(work.depth, 12) }, title: [work.name, words].join("\n") },
      work.children.length > 0 ? h("span.folder", { onclick: fold }, icon("fold")) : h("span.folder"),
      icon(work.kind),
      h(`span.name.${words && work.kind === "model" ? "brief" : ""}`, titleOf(work)),
      h("span.gist", words),
      words && doubt && h("span.doubt", { title: DOUBTS[doubt][1] }, DOUBTS[doubt][0][0]),
      finding && h("span", { title: finding.message }, icon(finding.level)),
      work.outcome !== "done" && h("span", { title: work.outcome }, icon(work.outcome)),
      h("span.took", work.took),
    );
  }

  fold() {
    for (const [work, row] of this.rows) {
      row.hidden = Boolean(work.outer && (this.closed.has(work.outer) || this.rows.get(work.outer).hidden));
      row.classList.toggle("closed", this.closed.has(work));
    }
  }

  show({ position }, work) {
    for (const [{ start }, row] of this.rows) row.classList.toggle("future", start > position);
    const row = lineage(work).map((it) => this.rows.get(it)).find((it) => !it.hidden);
    this.current?.removeAttribute("aria-current");
    (this.current = row)?.setAttribute("aria-current", true);
    reveal(this.body, row);
  }
}

