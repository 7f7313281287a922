// Values: rows that unfold, each with its mark of doubt.

const DOUBTS = {
  interval: ["≈ uncertain", "It may have changed unseen around this position."],
  cut: ["… cut", "It is past a size limit, so only a part of it is here."],
  opaque: ["? opaque", "Not all of it was recorded."],
  redacted: ["■ redacted", "A secret in it was replaced."],
};

function mark(doubt) {
  return doubt && h("span.doubt", { title: DOUBTS[doubt][1], "data-doubt": doubt }, DOUBTS[doubt][0]);
}

/** The colour of a `repr` goes by how it begins. */
function repr(shown) {
  const colour = /^b?['"]/.test(shown) ? "s" : /^(-?\d|None$|True$|False$)/.test(shown) ? "n" : "";
  return h(`span.repr.${colour}`, shown);
}

const shown = (value) => value && [repr(value.repr), mark(value.doubt)];

/** A list of rows as `{label, ref, value, doubt}`. */
function rowsOf(ref, [gapAt, gap] = [Infinity, 0]) {
  return list(ref).map((row, index) => {
    const [label, ref, doubt] = Array.isArray(row) ? row : [`[${index < gapAt ? index : index + gap}]`, row];
    return { label, ref, value: items[ref], doubt: doubt ?? items[ref].doubt };
  });
}

/** Draws rows of values. What is unfolded stays so from one position to the next. */
class ValueTree {
  /** Rows that are less deep than `openDepth` begin unfolded, if they are small. */
  constructor(openDepth = 0) {
    this.openDepth = openDepth;
    this.folds = new Map();
  }

  /** `earlier` is the same rows at the previous stop, against which changes are marked. */
  draw(ref, earlier) {
    return h(".values", this.rows(rowsOf(ref), earlier == null ? null : rowsOf(earlier), []));
  }

  rows(rows, earlier, path) {
    const before = earlier && new Map(earlier.map((row) => [row.label, row]));
    return rows.map((row) => this.row(row, before, [...path, row.label]));
  }

  row({ label, ref, value, doubt }, before, path) {
    const [key, old] = [JSON.stringify(path), before?.get(label)];
    const change = !before || old?.ref === ref ? "" : old ? "changed" : "added";
    const canOpen = value.parts != null || value.text != null || value.gap != null;
    const isSmall = value.parts != null && value.repr != null && list(value.parts).length <= 8;
    const body = () => h(".parts", this.parts(value, old?.value, path));
    const toggle = () => {
      const isOpen = head.getAttribute("aria-expanded") !== "true";
      this.folds.set(key, isOpen);
      head.setAttribute("aria-expanded", isOpen);
      replace(element, head, isOpen && body());
    };
    const isOpen = canOpen && (this.folds.get(key) ?? (path.length <= this.openDepth && isSmall));
    const head = h(
      `${canOpen ? "button" : "div"}.row.${change}`,
      canOpen ? { onclick: toggle, "aria-expanded": isOpen } : {},
      canOpen ? icon("fold") : h("span.icon"),
      h(`span.label.${value.repr == null ? "group" : "named"}`, label),
      value.repr != null && repr(value.repr),
      value.length != null && h("span.length", { title: "Its length" }, grouped(value.length)),
      mark(doubt),
    );
    const element = h(".value", head, isOpen && body());
    return element;
  }

  parts(value, old, path) {
    if (value.text != null) return h("pre.whole", text(value.text));
    const rows = this.rows(rowsOf(value.parts, value.gap), old?.parts == null ? null : rowsOf(old.parts, old.gap), path);
    if (value.gap) rows.splice(value.gap[0], 0, h(".row.gap", `… ${count(value.gap[1], "part")} left out of this page`));
    return rows;
  }
}

function failure({ traceback, ...exception }) {
  const entry = ({ file, line, function: name, source }) =>
    h(`.entry.${source ? "own" : ""}`, { title: file }, `${file.split("/").pop()}:${line} in ${name}`, source && h("pre", source.trim()));
  const own = traceback.filter((it) => it.source);
  return h(
    ".failure",
    h(".exception", exception.repr, mark(exception.doubt)),
    lastFew(own, 6, "frame", entry),
    own.length < traceback.length && folded(`All ${count(traceback.length, "frame")}`, () => lastFew(traceback, 200, "frame", entry)),
  );
}

/** What one step changed in the state. */
function changes({ differences, more, unchanged, doubt }) {
  const side = (sign, kind, value) => value && h(`.side.${kind}`, h("span.sign", sign), h("span", value.repr, mark(value.doubt)));
  return h(
    ".changes",
    mark(doubt),
    differences.map(({ path, before, after }) => h(".change", h(".path", path), side("−", "removed", before), side("+", "added", after))),
    more && empty("More differs than is listed."),
    unchanged.length > 0 && empty(`Written, and as before: ${unchanged.join(", ")}`),
    differences.length + unchanged.length === 0 && empty("Nothing changed."),
  );
}

