// What is written beside a step: players' thoughts, their model calls, and judges' and probes' answers.

const outcomeName = (outcome) => translated("outcomes", outcome);
const callName = ({ purpose }, index) => say("call", index + 1) + (purpose && purpose !== "move" ? ` · ${purpose}` : "");

function thoughtElements(step, state, game) {
  const notable = step.thoughts.filter((each) => each.reasoning || each.beliefs.length || each.fallback || each.calls?.length);
  const elements = notable.map((each) => thoughtElement(each, step, state, game));
  const troubled = notable.some((each) => each.fallback || isReasked(each.calls));
  return elements.length > 2 && !troubled ? [h("details", {}, h("summary", {}, say("reasons", elements.length)), elements)] : elements;
}

const isReasked = (calls = []) => calls.length > 1 && calls.some(({ outcome }) => outcome !== "ok");

function thoughtElement(thought, step, state, game) {
  const who = step.thoughts.length > 1 ? `${player(thought.seat, game.names)} ` : "";
  const beliefs = [...thought.beliefs].sort((a, b) => b[1] - a[1]);
  const reasked = isReasked(thought.calls) && h("span.chip.reasked", {}, say("asked", thought.calls.length));
  return h(
    ".thought",
    {},
    h(".who", {}, h("span.muted", {}, who + say("thinks")), reasked, callButtons(thought.decision, thought.calls ?? [])),
    thought.fallback && h("p.fallback", {}, say(thought.fallback === "timeout" ? "missed" : "fallback", outcomeName(thought.fallback))),
    thought.reasoning && h("p.said", {}, thought.reasoning.trim()),
    beliefs.length > 0 && h(".beliefs", {}, beliefs.map(([seat, chance]) => h("span", {}, token(state, seat), percent(chance)))),
  );
}

// The open call is part of the address, so that Back closes it.
function callButtons(decision, calls) {
  const open = (index) => {
    history.pushState({ dialog: true }, "", link({ ...place(), call: `${decision}.${index}` }));
    render();
  };
  const title = (call, index) => (calls.length > 1 ? `${callName(call, index)} · ${outcomeName(call.outcome)}` : say("prompt"));
  return calls.map((call, index) => h("button.prompt", { onclick: () => open(index) }, title(call, index)));
}

async function showCall(game, call) {
  document.querySelector("dialog")?.remove();
  if (!call) return;
  const [decision, index] = call.split(".").map(Number);
  const calls = boot.file ? boot.file.exchanges[decision] : await load("exchanges", { game, decision: String(decision) });
  const chosen = calls?.[index];
  if (!chosen || place().call !== call || document.querySelector("dialog")) return;
  // A saved file stores each distinct line once, and a message as the indices of its lines.
  const text = (content) => (boot.file ? content.map((line) => boot.file.lines[line]).join("\n") : content);
  const leave = () => {
    if (history.state?.dialog) history.back();
    else history.replaceState(null, "", link({ ...place(), call: null }));
  };
  const title = [player(chosen.seat), decision > 0 && `#${decision}`, callName(chosen, index)].filter(Boolean).join(" · ");
  const messages = chosen.messages.map(({ role, content }) =>
    h("details", { open: role !== "system" }, h("summary", {}, translated("speakers", role)), h("pre", {}, text(content))),
  );
  const part = (name, words, open) => words && h("details", { open }, h("summary", {}, name), h("pre", {}, words));
  const said = [part(`${say("said")} · ${outcomeName(chosen.outcome)}`, chosen.text || " ", true), part(say("thinks"), chosen.thinking, true)];
  const raw = h("details", { open: !chosen.text }, h("summary", {}, say("reply")), h("pre.reply", {}, JSON.stringify(chosen.reply, null, 2)));
  openDialog(title, [h(".replied", {}, said), messages, raw], leave);
}

// One box for each judge or probe, with a line for each answer.
function answerElements(step, state) {
  const value = (type, given) => {
    if (type === "seat") return token(state, given);
    if (type === "beliefs") return given.map(({ seat, wolf }) => [token(state, seat), percent(wolf)]);
    return type === "boolean" ? h("b", {}, say(given ? "yes" : "no")) : given;
  };
  const line = ({ kind, seat, fields }) =>
    h(
      "p.answer",
      {},
      kind === "probe" && h("span", {}, token(state, seat), "→"),
      fields ? fields.map(([name, type, given]) => h("span", {}, h("span.muted", {}, name), value(type, given))) : say("unusable"),
    );
  const sight = (parts) => say("saw", parts.map((part) => say(`saw_${part}`)).join(" + "));
  const groups = Map.groupBy(step.answers, ({ name, model, sees }) => [name, say("model_labelled"), model, sees && sight(sees)].filter(Boolean).join(" · "));
  return [...groups].map(([title, answers]) => h("details.answers", { open: answers.length <= 3 }, h("summary", {}, title), answers.map(line)));
}
