// Messages, and the calls of models that receive them.

const SPEAKERS = { human: "human", user: "human", ai: "ai", assistant: "ai", tool: "tool", system: "system", developer: "system" };

/** A longer text is folded. */
const LONG_TEXT = 420;

function message(ref, aside) {
  const { role, name, text: words, extras, tool_calls: calls, status, doubt } = items[ref];
  const whole = text(words);
  const isLong = whole.length > LONG_TEXT || whole.split("\n").length > 7;
  const body = whole && h(`.text.${isLong ? "clamped" : ""}`, whole);
  const toggle = ({ target }) => (target.textContent = body.classList.toggle("clamped") ? "Show all" : "Show less");
  const call = ({ name, args, invalid, error }) =>
    h(".call", icon("tool"), h("span", h("b", name ?? "?"), `(${args ?? ""})`, invalid && h("span.tag.bad", "invalid"), error && ` ${error}`));
  return h(
    `article.message.from-${Object.hasOwn(SPEAKERS, role) ? SPEAKERS[role] : "other"}`,
    h("header", h("b", role), name && h("span.faint", name), status === "error" && h("span.tag.bad", "error"), mark(doubt), h("span.aside", aside)),
    body,
    isLong && h("button.link", { onclick: toggle }, "Show all"),
    calls.map(call),
    extras && h("pre.extras", extras),
    !whole && calls.length === 0 && h(".faint", "(empty)"),
  );
}

const section = (title, ...body) => h("section.part", h("h3", title), body);

/** What a model returned, and then what it had received. `later` says when a reply comes that has not yet. */
function exchange({ parameters, tools, dropped, received, replies, streamed, doubt }, later) {
  const CHANGES = { added: ["good", "new"], changed: ["warn", "changed"], removed: ["bad", "dropped"] };
  const draw = ([ref, change]) => message(ref, change && h(`span.tag.${CHANGES[change][0]}`, CHANGES[change][1]));
  const settings = (title, all) =>
    all.length > 0 &&
    folded([title, h("span.length", all.length)], () => h("dl.settings", all.map((it) => [h("dt", it.name), h("dd", shown(it))])));
  const [prompt, gone, reply] = [received, dropped, replies].map(list);
  return [
    reply.length > 0 && section(["Reply", later], reply.map(draw)),
    streamed && section("Streamed, with no reply", h("pre.whole", streamed.repr), mark(streamed.doubt)),
    section(["Prompt", h("span.length", prompt.length), mark(doubt)], lastFew(prompt, 12, "message", draw)),
    gone.length > 0 && section("Dropped since the previous call", lastFew(gone, 6, "message", draw)),
    settings("Parameters", items[parameters]),
    settings("Tools", items[tools]),
  ];
}

/** What a call came to, in a line. */
function gist(details) {
  if (!details) return [];
  if (details.error) return [details.error.repr, details.error.doubt];
  if (details.exchange) {
    const reply = items[list(details.exchange.replies)[0]?.[0]];
    if (!reply) return [];
    const calls = reply.tool_calls.map((call) => call.name).join(", ");
    return [calls ? `calls ${calls}` : text(reply.text).slice(0, 200), reply.doubt];
  }
  const row = rowsOf(details.values).find(({ label }) => ["args", "query", "interrupts"].includes(label));
  return [row?.value.repr, row?.doubt];
}

