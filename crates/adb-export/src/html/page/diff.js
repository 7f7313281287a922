// How two runs differ: the cause, then what followed, then what each node cost.

const SIDES = ["A", "B"];

/** `go` takes the index of a run and a position in it. */
function comparison(diff, traces, go) {
  const [cause, ...consequences] = diff.differences.map((ref) => items[ref]);
  const unlisted = diff.count - diff.differences.length;
  const heading = ({ kind, message }) => [h("span.tag.kind", kind), h("span.said", prose(message))];
  const consequence = (difference) => folded(heading(difference), () => differenceBody(difference, go));
  const run = (trace, side) =>
    h("button.card", { onclick: () => go(side) }, h("span.top", sideTag(side), h("b", trace.name), h("span.faint", trace.ending)), h("span.faint", trace.contents));
  return h(
    ".comparison",
    h(
      ".sheet",
      h(".pair", traces.map(run)),
      cause && section("First difference", h("article.cause", h("h2", heading(cause)), differenceBody(cause, go))),
      diff.count === 0 && h("article.cause.same", h("h2", icon("done"), diff.if_alike)),
      consequences.length > 0 && section(["What followed", h("span.length", diff.count - 1)], h(".consequences", consequences.map(consequence))),
      unlisted > 0 && h("p.notice.budget", prose(`To stay within ${contents.size}, this page leaves out ${count(unlisted, "difference")}. \`adb diff\` lists them.`)),
      diff.totals != null && section("Totals", totals(items[diff.totals])),
      items[diff.summary].map((note) => h("p.notice", prose(note))),
    ),
  );
}

const sideTag = (side) => h(`span.tag.side-${side}`, SIDES[side]);

function differenceBody({ kind, a, b, path, certain, position_a, position_b, node, steps, locations, parts, because }, go) {
  const side = (value, index) => {
    const [{ short_file: file, line, source }, position] = [locations[index], [position_a, position_b][index]];
    const where = [node, steps[index] != null && `step ${steps[index]}`, file && `${file}:${line}`].filter(Boolean).join(" · ");
    const link = h("button.link", { onclick: () => go(index, position) }, `Open at @${position}`);
    const label = path ? `${path}: ` : parts.length === 0 && { branch: "then ran ", code: "ran ", route: "went to " }[kind];
    const had = () => [
      h("pre.had", label && h("span.faint", label), value),
      !certain && h("span.doubt", { title: "That the two differ is certain." }, "≈ not whole, or uncertain"),
    ];
    return h(
      ".half",
      h(".top", sideTag(index), h("span.faint", where), link),
      source && h("pre.statement", source.trim()),
      value == null ? (a ?? b) != null && h(".faint", "(nothing)") : parts.length > 0 ? folded("The whole value", had) : had(),
    );
  };
  return h(".difference", parts.map(differingPart), h(".pair", [a, b].map(side)), because.length > 0 && section("What already differed", because.map(differingPart)));
}

function differingPart({ path, a, b, words }) {
  const stretch = ({ change, text }) => (change ? h(change === "added" ? "ins" : "del", text) : text);
  const side = (index, kind, value) => value && h(`.side.${kind}`, h("span.sign", SIDES[index]), h("span", value.repr, mark(value.doubt)));
  const both = words.length > 0 && h(".worded", words.map(stretch), mark(a?.doubt ?? b?.doubt));
  return h(".change", path && h(".path", path), both || [side(0, "removed", a), side(1, "added", b)]);
}

/** The first row has the titles, and the last the sums. */
function totals(rows) {
  const cell = (words, column) => {
    const [before, after] = column > 0 ? words.split(" → ") : [words];
    return h(column > 0 ? "td" : "th", after ? [h("span.faint", `${before} → `), h("b", after)] : words);
  };
  return h(".table", h("table", rows.map((row) => h("tr", row.map(cell)))));
}

