// The tabs beside the source: the work at the cursor, the conversation, the state, calls, output and findings.

const KINDS = { run: "Graph run", step: "Step", task: "Node", model: "Model call", tool: "Tool call", retriever: "Retriever call" };

class Inspector extends Tabs {
  constructor(trace, viewer) {
    const badge = (number, kind = "") => number > 0 && h(`span.length.${kind}`, number);
    const calls = trace.worksOf("model", "tool", "retriever");
    const begun = (all, start) => (moment) => bisect(all, (it) => start(it) > moment.position);
    const [committed, called] = [begun(trace.changes, (it) => it.position), begun(calls, (it) => it.start)];
    const printed = begun(trace.output, (it) => it.position);
    const toTheTop = (body) => reveal(body, body.querySelector(".crumbs"), 0);
    const toTheEnd = (body) => (body.scrollTop = body.scrollHeight);
    const toTheLatest = (body) => reveal(body, [...body.querySelectorAll(".card:not(.future), .printed:not(.future)")].pop());
    const hasEnded = (moment) => lineage(viewer.work).map((work) => work.end != null && work.end <= moment.position);
    const level = trace.findings[0]?.level === "problem" ? "bad" : "warn";
    super("inspector", [
      { name: "Details", key: (moment) => [viewer.work?.index, hasEnded(moment), moment.conversation], draw: (moment) => this.details(moment), drawn: toTheTop },
      { name: "Messages", key: (moment) => moment.conversation, draw: (moment) => this.messages(moment), drawn: toTheEnd },
      { name: "State", key: (moment) => [moment.state, committed(moment)], draw: (moment) => this.state(moment, committed(moment)) },
      { name: "Calls", key: called, draw: (moment) => this.calls(calls, called(moment)), drawn: toTheLatest },
      { name: "Output", key: printed, draw: (moment) => this.output(printed(moment)), drawn: toTheLatest },
      { name: "Findings", badge: badge(trace.findings.length, level), key: () => "", draw: () => this.findings() },
    ]);
    Object.assign(this, { trace, viewer, workValues: new ValueTree(2), stateValues: new ValueTree(1) });
  }

  link(position, label = `@${position}`) {
    return h("button.link", { onclick: () => this.viewer.go(position) }, label);
  }

  details({ position, conversation, isMissing }) {
    const { work } = this.viewer;
    if (this.trace.works.length === 0) return this.trace.none("run tree row", "No graph, model or tool ran.");
    if (!work && isMissing) return empty(LEFT_OUT);
    if (!work) return empty("No graph, model or tool is running here. Choose one under Run, or press ", h("kbd", "."), " for the next node.");
    const details = this.trace.details.get(work.index);
    const later = work.end > position && h("span.later", "comes at ", this.link(work.end));
    const tokens = details?.tokens && `${grouped(details.tokens.input)} tokens in, ${grouped(details.tokens.output)} out`;
    const [run, step] = [lineage(work).find((it) => it.kind === "run"), work.step ?? (work.outer?.kind === "step" ? work.outer.step : null)];
    const committed = step != null && this.trace.changes.find((it) => it.run === run?.index && it.step === step && it.position > work.start);
    const calls = work.kind === "run" ? [] : work.children.filter((it) => it.kind !== "task" || work.kind === "step");
    const crumb = (outer) => [h("button.link", { onclick: () => this.viewer.open(outer) }, titleOf(outer)), " › "];
    return h(
      ".padded",
      h(".crumbs", lineage(work.outer).reverse().slice(-5).map(crumb)),
      h("h2.subject", icon(work.kind), h("span", titleOf(work)), h(`span.tag.${OUTCOMES[work.outcome]}`, work.outcome)),
      h("p.facts", [KINDS[work.kind], work.kind !== "step" && step != null && `step ${step}`, work.took, tokens].filter(Boolean).join(" · ")),
      !details && work.kind !== "step" && empty("Its input and output are left out of this page."),
      details?.error && section(["Error", later], failure(details.error)),
      details?.exchange && exchange(details.exchange, later),
      calls.length > 0 && section(work.kind === "step" ? "Nodes" : "Calls", lastFew(calls, 20, "call", (call) => this.card(call))),
      committed && section([`What step ${step} changed in the state`, h("span.later", "at ", this.link(committed.position))], changes(committed)),
      details && !details.exchange && section(["Input and output", later && h("span.later", "ends at ", this.link(work.end))], this.workValues.draw(details.values)),
      details?.answer != null && section(["Result", later], message(details.answer)),
      !details?.exchange && list(items[conversation]?.messages).length > 0 && section(["The conversation so far", mark(items[conversation].doubt)], this.talk(conversation, 4)),
    );
  }

  /** One call in short. */
  card(work, isFuture) {
    const details = this.trace.details.get(work.index);
    const line = (sign, words, doubt, kind = "") => words && h(`span.said.${kind}`, h("span.sign", sign), h("span", words), mark(doubt));
    const row = (label) => details && rowsOf(details.values).find((it) => it.label === label);
    const [given, result] = [row("args") ?? row("query") ?? row("input"), !details?.exchange && row("output")];
    return h(
      `button.card.${isFuture ? "future" : ""}`,
      { onclick: () => this.viewer.open(work) },
      h("span.top", icon(work.kind), h("b", work.name), work.outcome !== "done" && h(`span.tag.${OUTCOMES[work.outcome]}`, work.outcome), h("span.took", work.took)),
      given && line("→", given.value.repr, given.doubt),
      result && line("←", result.value.repr, result.doubt),
      (details?.exchange || details?.error) && line("←", ...[...gist(details), null, null].slice(0, 2), details.error ? "bad" : ""),
    );
  }

  messages({ conversation, isMissing }) {
    if (conversation == null) return empty(isMissing ? LEFT_OUT : "The state holds no messages here.");
    const { source, doubt, messages } = items[conversation];
    return h(".padded", h("p.facts", h("code", source), ` has ${count(list(messages).length, "message")}`, mark(doubt)), this.talk(conversation, 30));
  }

  talk(conversation, few) {
    const draw = ([ref, author]) => message(ref, author && ["from ", this.link(author[1], author[0])]);
    return lastFew(list(items[conversation].messages), few, "message", draw);
  }

  state({ state, isMissing }, committed) {
    const earlier = this.shownState;
    if ((this.shownState = state) == null) return empty(isMissing ? LEFT_OUT : "There is no graph state here.");
    const run = lineage(this.viewer.work).find((it) => it.kind === "run");
    const steps = this.trace.changes.slice(0, committed).filter((it) => !run || it.run === run.index).reverse();
    const draw = (step, index) => {
      const title = [step.step < 0 || step.step == null ? "Input" : `Step ${step.step}`, h("span.faint", step.writers.join(", ")), this.link(step.position)];
      return folded(title, () => changes(step), index < 4 && step.differences.length > 0);
    };
    return h(".padded", section("Now", this.stateValues.draw(state, earlier)), section("Changes, latest first", steps.map(draw)));
  }

  calls(calls, begun) {
    if (calls.length === 0) return this.trace.none("run tree row", "No model or tool was called.");
    const near = calls.slice(0, begun + 100);
    const draw = (call, index) => this.card(call, index >= begun);
    return h(".padded", lastFew(near, 200, "call", draw), near.length < calls.length && empty(`${count(calls.length - near.length, "more call")} follow.`));
  }

  output(printed) {
    const { output } = this.trace;
    if (output.length === 0) return this.trace.none("output record", "Nothing was printed or logged.");
    const draw = ({ position, stream, logger, level, text, error, doubt }, index) => {
      const source = h("span.faint", stream === "log" ? `${level} ${logger}` : stream);
      const body = h("div", h("pre", text.replace(/\n$/, ""), mark(doubt)), error && failure(error));
      return (text !== "\n" || error) && h(`.printed.${index >= printed ? "future" : ""}`, this.link(position), source, body);
    };
    const near = output.slice(0, printed + 200);
    return h(".padded", lastFew(near, 600, "record", draw), near.length < output.length && empty(`${count(output.length - near.length, "more record")} follow.`));
  }

  findings() {
    const { findings, warnings } = this.trace;
    const draw = (finding) => h(`article.finding.${finding.level}`, describeFinding(finding, this.link(finding.position)));
    const none = warnings.length > 0 ? "No problems or hints in what could be checked." : "No problems or hints.";
    return h(".padded", findings.map(draw), findings.length === 0 && empty(none), warnings.map((it) => h("p.notice", prose(sentence(it)))));
  }
}

const OUTCOMES = { done: "good", failed: "bad", interrupted: "warn", cancelled: "warn", unfinished: "warn" };

function describeFinding({ kind, level, message, fix, count: times, short_file: file, line, node, doubt }, link) {
  const facts = [node && `in ${node}`, file && `${file}:${line}`, times > 1 && count(times, "time")].filter(Boolean).join(" · ");
  return [
    icon(level),
    h(".words", h(".top", h("b", kind), h("span.faint", facts), link, mark(doubt)), h("p", prose(message)), h("p.fix", h("b", "Usual fix "), prose(fix))),
  ];
}

