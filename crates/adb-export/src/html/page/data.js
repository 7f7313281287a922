// The data: one list of items, which refer to one another by index, and for each trace an index into it.

const [contents, items] = JSON.parse(document.getElementById("data").textContent);

/** A long list is a list of its pieces. */
function list(ref) {
  const item = ref == null ? [] : items[ref];
  return Array.isArray(item) ? item : list(item.pieces).flatMap((piece) => items[piece]);
}

function text(ref) {
  return typeof items[ref] === "string" ? items[ref] : list(ref).map(text).join("");
}

/** The movements, in the order of a moment's targets. */
const MOVES = ["n", "N", "s", "S", "r", "R"];

class Trace {
  constructor(index) {
    const all = (refs) => refs.map((ref) => items[ref]);
    Object.assign(this, items[index.overview]);
    this.opening = index.opening;
    this.leftOut = index.left_out;
    this.findings = this.findings.map(([finding, work]) => ({ ...finding, work }));
    this.moments = all(index.moments);
    this.changes = all(index.changes).sort((a, b) => a.position - b.position);
    this.output = all(index.output);
    this.details = new Map(all(index.details).map(([work, details]) => [work, items[details]]));
    this.works = all(index.works).map((work) => ({ ...work })).sort((a, b) => a.index - b.index);
    this.byIndex = new Map(this.works.map((work) => [work.index, work]));
    for (const work of this.works) {
      work.outer = this.byIndex.get(work.parent);
      work.depth = work.outer ? work.outer.depth + 1 : 0;
      work.children = [];
      work.outer?.children.push(work);
    }
  }

  /** What to say of an empty list. It may be empty only here, if the page leaves out some such `things`. */
  none(things, absence) {
    return empty(this.leftOut.some((it) => /^\d/.test(it) && it.includes(things)) ? "What belongs here is left out of this page." : absence);
  }

  /** The pieces of work of some kinds, in order of start. */
  worksOf(...kinds) {
    return this.works.filter((work) => kinds.includes(work.kind)).sort((a, b) => a.start - b.start);
  }

  /** The position itself if the page has it; or else the next in a direction, or the nearest. */
  nearest(position, direction = 0) {
    const index = bisect(this.moments, ([at]) => at >= position);
    const [before, after] = [this.moments[index - 1]?.[0], this.moments[index]?.[0]];
    if (after === position || before == null || after == null) return after ?? before ?? position;
    return (direction || position - before - (after - position)) > 0 ? after : before;
  }

  moment(at) {
    const found = this.moments[bisect(this.moments, ([position]) => position >= at)];
    if (!found) return { position: at, targets: {}, graphs: [], isMissing: true };
    const [position, offsets, what, scene, stack, source, variables, state, conversation, frame] = found;
    const targets = Object.fromEntries(MOVES.map((key, index) => [key, position + offsets[index]]));
    const [[kind, name], { work, node, step, time, graphs }] = [items[what], items[scene]];
    const refs = { graphs, stack, source, variables, state, conversation };
    return { position, targets, kind, name, node, step, time, frame, work: this.byIndex.get(work), ...refs };
  }
}

/** A piece of work, and then each around it. */
function lineage(work) {
  const all = [];
  for (; work; work = work.outer) all.push(work);
  return all;
}

const titleOf = (work) => (work.kind === "step" ? `step ${work.step}` : work.name);

