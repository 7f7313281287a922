// The timeline. It goes by positions, and gives each start and end extra width so that a long loop leaves room.

const [LANES, LANE_HEIGHT, MOST_ZOOM] = [6, 17, 64];

class Timeline {
  /** `marks` are `{position, level, title}`. `scrub` gets a position, and whether a drag goes on. */
  constructor(trace, marks, scrub) {
    const works = trace.worksOf("run", "task", "model", "tool", "retriever");
    const ends = works.flatMap((work) => [work.start, work.end ?? trace.end]);
    this.knots = [...new Set([0, ...ends, Math.max(1, trace.end)])].sort((a, b) => a - b);
    // What holds no other work would otherwise be as narrow as the gaps around it.
    const leaves = new Set(works.filter((work) => work.children.length === 0).map((work) => work.start));
    let sum = 0;
    const widths = this.knots.map((_, index) => (sum += index === 0 ? 0 : leaves.has(this.knots[index - 1]) ? 5 : 1));
    this.places = this.knots.map((knot, index) => (0.25 * knot) / this.knots.at(-1) + (0.75 * widths[index]) / sum);
    this.zoom = 1;
    this.cursor = h(".cursor");
    this.ahead = h(".ahead");
    const pin = ({ position, level, title }) =>
      h("span.pin", { title, "data-at": position, style: { left: this.percent(position) } }, icon(level));
    this.track = h(".track", this.bars(works, trace.end), this.gaps(trace), this.ahead, marks.map(pin), this.cursor);
    const slider = { role: "slider", tabindex: 0, "aria-label": "Position", "aria-valuemin": 0, "aria-valuemax": trace.end };
    this.element = h(".timeline", slider, this.track);

    const at = ({ clientX }) => {
      const { left, width } = this.track.getBoundingClientRect();
      return Math.round(interpolate(this.places, this.knots, (clientX - left) / width));
    };
    this.track.onpointerdown = (event) => {
      const pinned = event.target.closest("[data-at]");
      if (!pinned) this.track.setPointerCapture(event.pointerId);
      scrub(pinned ? Number(pinned.dataset.at) : at(event), false);
    };
    this.track.onpointermove = (event) => this.track.hasPointerCapture(event.pointerId) && scrub(at(event), true);
    this.element.onwheel = (event) => {
      if (Math.abs(event.deltaY) <= Math.abs(event.deltaX)) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 300), event.clientX);
    };
  }

  percent(position) {
    return `${100 * interpolate(this.knots, this.places, position)}%`;
  }

  stretch(from, to) {
    return { left: this.percent(from), right: `calc(100% - ${this.percent(to)})` };
  }

  /** Each goes in the first free lane below what it is inside. Those that find none share the last. */
  bars(works, end) {
    const [free, lanes] = [[], new Map()];
    const bars = works.map((work) => {
      const outer = lineage(work.outer).find((it) => lanes.has(it));
      let lane = outer ? Math.min(lanes.get(outer) + 1, LANES - 1) : 0;
      while (lane < LANES - 1 && free[lane] > work.start) lane++;
      free[lane] = work.end ?? end;
      lanes.set(work, lane);
      const style = { ...this.stretch(work.start, work.end ?? end), top: `${lane * LANE_HEIGHT}px` };
      return h(`.bar.of-${work.kind}.${work.outcome}`, { style, title: `${work.name} ${work.took ?? ""}` }, h("span", work.name));
    });
    return h(".bars", { style: { height: `${Math.max(1, free.length) * LANE_HEIGHT}px` } }, bars);
  }

  /** The stretches whose positions are left out of the page. */
  gaps({ moments, end }) {
    const kept = [-1, ...moments.map(([position]) => position), end + 1];
    const gaps = kept.slice(1).map((to, index) => [kept[index], to]).filter(([from, to]) => to > from + 1);
    return gaps.map((gap) => h(".hole", { style: this.stretch(...gap), title: "Left out of this page" }));
  }

  /** What is at `x` on the screen stays there. */
  zoomBy(factor, x = this.cursor.getBoundingClientRect().left) {
    const before = this.track.getBoundingClientRect();
    this.zoom = Math.min(MOST_ZOOM, Math.max(1, this.zoom * factor));
    this.track.style.width = `${100 * this.zoom}%`;
    const after = this.track.getBoundingClientRect();
    this.element.scrollLeft += after.left + ((x - before.left) / before.width) * after.width - x;
  }

  show({ position }) {
    this.cursor.style.left = this.ahead.style.left = this.percent(position);
    this.element.setAttribute("aria-valuenow", position);
    if (this.zoom === 1) return;
    const { scrollLeft, clientWidth } = this.element;
    const x = this.cursor.offsetLeft;
    if (x < scrollLeft || x > scrollLeft + clientWidth) this.element.scrollLeft = x - clientWidth / 2;
  }
}

function interpolate(from, to, value) {
  const index = Math.min(from.length - 1, Math.max(1, bisect(from, (it) => it >= value)));
  const share = Math.min(1, Math.max(0, (value - from[index - 1]) / (from[index] - from[index - 1])));
  return to[index - 1] + share * (to[index] - to[index - 1]);
}

