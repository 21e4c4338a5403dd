// One game: the table at the chosen moment, the talk, and the strip of suspicion.

async function gamePage({ game, view, step }) {
  const file = boot.file;
  view ??= file && !file.views.moderator ? Object.keys(file.views)[0] : "moderator";
  const data = file ? file.views[view] : await load("game", { game, view });
  // Only the moderator's view has the events' own numbers: their gaps would give secrets away.
  const steps = data.steps.map((each, index) => ({ ...each, id: String(each.id ?? `n${index}`) }));
  const states = tableStates(steps);
  const dealing = (each) => view === "moderator" && ["dealt", "pack"].includes(each.kind);
  const shown = steps.map((_, index) => index).filter((index) => !dealing(steps[index]));
  const address = (index) => link({ game, view: view !== "moderator" && view, step: steps[index].id });

  const table = h(".table");
  const talk = h(".talk");
  let section = talk;
  const elements = new Map();
  for (const index of shown) {
    const each = steps[index];
    if (["night", "day"].includes(each.kind)) talk.append((section = h(`section.${each.kind}`)));
    const element = stepElement(each, states[index], data, address(index));
    element.addEventListener("click", (event) => event.target.closest("a, button, summary") || go(index, false));
    elements.set(index, element);
    section.append(element);
  }
  const strip = suspicionStrip(steps, data.size, states[shown[0]], (index) => go(index));

  let current = shown.find((index) => steps[index].id === step) ?? shown[0];
  function go(index, scroll = true) {
    if (index === undefined) return;
    elements.get(current).classList.remove("current");
    elements.get((current = index)).classList.add("current");
    table.replaceChildren(...tableSeats(data, states[index], steps[index], strip.at(index)));
    if (scroll) elements.get(index).scrollIntoView({ block: "center" });
    if (scroll !== null) history.replaceState(null, "", address(index));
  }
  const next = (test = () => true) => shown.find((index) => index > current && test(steps[index]));
  const previous = (test = () => true) => shown.findLast((index) => index < current && test(steps[index]));
  const isSpeech = (each) => each.kind === "speech";

  const seats = Array.from({ length: data.size }, (_, index) => [String(index + 1), say("seat_view", index + 1)]);
  const views = [["moderator", say("moderator")], ["public", say("public")], ...seats].filter(
    ([name]) => !file || file.views[name],
  );
  async function switchTo(name) {
    // Public events are the same in every view, so counting them keeps the reader's place.
    const passed = steps.slice(0, current + 1).filter((each) => !each.secret).length;
    const other = file ? file.views[name] : await load("game", { game, view: name });
    const index = other.steps.map((each, at) => [each, at]).filter(([each]) => !each.secret)[passed - 1]?.[1] ?? 0;
    location.hash = link({ game, view: name !== "moderator" && name, step: other.steps[index].id ?? `n${index}` });
  }
  const keys = {
    ArrowRight: () => go(next()),
    ArrowLeft: () => go(previous()),
    ArrowDown: () => go(next(isSpeech)),
    ArrowUp: () => go(previous(isSpeech)),
    Home: () => go(shown[0]),
    End: () => go(shown.at(-1)),
    v: () => switchTo(views[(views.findIndex(([name]) => name === view) + 1) % views.length][0]).catch(fail),
  };
  const stepper = h(
    ".stepper",
    {},
    h("button", { onclick: keys.ArrowLeft, "aria-label": say("previous") }, "←"),
    h("button", { onclick: keys.ArrowRight, "aria-label": say("next") }, "→"),
    h("small.muted", {}, say("keys")),
  );
  return {
    bar: [
      h("b", {}, say("game", data.game)),
      h("span.muted.wide", {}, [data.board, data.label].filter(Boolean).join(" · ")),
      choice(say("view"), views, view, (name) => switchTo(name).catch(fail)),
    ],
    main: h("main.study", {}, h("aside", {}, table, stepper, strip.element), talk),
    keys,
    ready: () => go(current, step ? true : null),
  };
}

function tableStates(steps) {
  let state = { roles: {}, hints: {}, dead: [], lovers: [], sheriff: 0 };
  return steps.map((step) => {
    state = {
      roles: { ...state.roles, ...step.roles },
      hints: { ...state.hints, ...step.hints },
      dead: [...state.dead, ...(step.dead ?? [])],
      lovers: step.lovers ?? state.lovers,
      sheriff: step.sheriff ?? state.sheriff,
    };
    return state;
  });
}

const roleOf = (state, seat) => state.roles[seat] ?? state.hints[seat];
const token = (state, seat) => h(`span.token.${groupOf(roleOf(state, seat))}`, {}, seat);

function tableSeats(data, state, step, chances) {
  return Array.from({ length: data.size }, (_, index) => {
    const seat = index + 1;
    const role = roleOf(state, seat);
    const dead = state.dead.includes(seat);
    return h(
      `.seat.${dead ? "dead" : ""}.${step.seat === seat ? "speaking" : ""}`,
      { title: data.agents?.[index] },
      token(state, seat),
      h("span.card", {}, data.names[index] && h("b", {}, data.names[index]), role ? roleName(role) : "?", data.agents && h("small", {}, data.agents[index])),
      h(
        "span.marks",
        {},
        state.sheriff === seat && h("span.badge", { title: say("sheriff") }, "★"),
        state.lovers.includes(seat) && h("span.heart", { title: say("lovers") }, "♥"),
        dead && "✝",
      ),
      chances && h("span.meter", { style: `width:${100 * chances[index]}%`, title: percent(chances[index]) }),
    );
  });
}

function stepElement(step, state, data, href) {
  const decisions = step.thoughts.map((each) => each.decision).filter(Boolean);
  const numbers = decisions.length > 1 ? `#${decisions[0]}–${decisions.at(-1)}` : decisions.length ? `#${decisions[0]}` : "";
  const anchor = h("a.anchor", { href, title: say("link") }, numbers || (step.kind === "speech" ? "#" : ""));
  let body;
  if (step.kind === "speech") body = speechElement(step, state, data, anchor);
  else if (step.kind === "ballot") body = ballotElement(step, state, anchor);
  else if (["night", "day", "game_over"].includes(step.kind)) body = h(`h2.${step.winner ?? ""}`, {}, step.words[language]);
  else body = h("p.line", {}, step.words[language], anchor);

  const thoughts = step.thoughts
    .filter((each) => each.reasoning || each.beliefs.length || each.fallback || each.called)
    .map((each) => thoughtElement(each, step, state, data));
  const folded = thoughts.length > 2 && !step.thoughts.some((each) => each.fallback);
  const aside = folded ? h("details", {}, h("summary", {}, say("reasons", thoughts.length)), thoughts) : thoughts;
  const notes = [aside, answerElements(step, state, data)].flat();
  return h(`.step.is-${step.kind}.${step.secret ? "secret" : ""}`, {}, body, notes.length > 0 && h(".thoughts", {}, notes));
}

// One box for each judge or probe, with a line for each answer.
function answerElements(step, state, data) {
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
  const groups = Map.groupBy(step.answers, ({ name, model }) => [name, say("model_labelled"), model].filter(Boolean).join(" · "));
  return [...groups].map(([title, answers]) =>
    h("details.labels-box", { open: answers.length <= 3 }, h("summary", {}, title), answers.map(line)),
  );
}

function speechElement(step, state, data, anchor) {
  const role = roleOf(state, step.seat);
  const occasion = { night: "to_pack", election: "election", last_words: "last_words" }[step.phase];
  const about = [role && roleName(role), data.agents?.[step.seat - 1], occasion && say(occasion)];
  const statements = step.statements[language].map(([text, lie, inferred]) =>
    h(
      `span.statement.${lie ? "lie" : ""}.${inferred ? "inferred" : ""}`,
      { title: inferred && say("inferred_help") },
      inferred && h("i", {}, `${say("inferred")}: `),
      text,
      lie && h("b", {}, ` ✗ ${say("false")}`),
    ),
  );
  return h(
    ".speech",
    {},
    token(state, step.seat),
    h(
      ".bubble",
      {},
      h(".who", {}, h("b", { title: data.personas[step.seat - 1] }, player(step.seat, data.names)), h("span.muted", {}, about.filter(Boolean).join(" · ")), anchor),
      h("p.said", {}, step.text, step.cut && h("span.muted", {}, " ✂")),
      statements.length > 0 && h(".statements", {}, statements),
    ),
  );
}

function ballotElement(step, state, anchor) {
  const rows = step.votes.map(([target, voters, count]) =>
    h(
      `.votes.${step.leaders.includes(target) ? "leads" : ""}`,
      {},
      h("span.target", {}, target ? [token(state, target), h("b", {}, count)] : h("span.muted", {}, say("abstained"))),
      h("span.muted", {}, "←"),
      h("span.tokens", {}, voters.map((seat) => token(state, seat))),
    ),
  );
  const title = say(step.phase === "election" ? "ballot_election" : "ballot", step.ballot);
  return h(".ballot", { "aria-label": step.words[language] }, h(".who", {}, h("b", {}, title), anchor), rows);
}

function thoughtElement(thought, step, state, data) {
  const who = step.thoughts.length > 1 ? `${player(thought.seat, data.names)} ` : "";
  const beliefs = [...thought.beliefs].sort((a, b) => b[1] - a[1]);
  const open = () => showExchanges(data.game, thought.decision).catch(fail);
  return h(
    ".thought",
    {},
    h(".who", {}, h("span.muted", {}, who + say("thinks")), thought.called && h("button.prompt", { onclick: open }, say("prompt"))),
    thought.fallback && h("p.fallback", {}, say("fallback", thought.fallback)),
    thought.reasoning && h("p.said", {}, thought.reasoning.trim()),
    beliefs.length > 0 && h(".beliefs", {}, beliefs.map(([seat, chance]) => h("span", {}, token(state, seat), percent(chance)))),
  );
}

async function showExchanges(game, decision) {
  const file = boot.file;
  const calls = file ? file.exchanges[decision] : await load("exchanges", { game, decision });
  const text = (content) => (file ? content.map((line) => file.lines[line]).join("\n") : content);
  const dialog = h(
    "dialog",
    { onclose: () => dialog.remove(), onclick: (event) => event.target === dialog && dialog.close() },
    h("header", {}, h("b", {}, `${say("prompt")} · #${decision}`), h("button", { onclick: () => dialog.close() }, say("close"))),
    calls.map((call) => [
      call.messages.map((each) => h("details", { open: each.role !== "system" }, h("summary", {}, each.role), h("pre", {}, text(each.content)))),
      h("details", { open: true }, h("summary", {}, `${say("reply")} · ${call.outcome}`), h("pre.reply", {}, JSON.stringify(call.reply, null, 2))),
    ]),
  );
  document.body.append(dialog);
  dialog.showModal();
}

// A row for each seat and a column for each public speech. `at` moves the cursor to a step.
function suspicionStrip(steps, size, state, jump) {
  const speeches = steps.map((_, index) => index).filter((index) => steps[index].suspicion);
  const columns = speeches.map((index, position) => {
    const firstOfDay = position > 0 && steps.slice(speeches[position - 1], index).some((each) => each.kind === "day");
    const cells = steps[index].suspicion.map((chance, seat) =>
      h(`i.${steps[index].seat === seat + 1 ? "speaker" : ""}`, { style: `--chance:${100 * chance}%`, title: `${player(seat + 1)}: ${percent(chance)}` }),
    );
    return h(`.column.${firstOfDay ? "dawn" : ""}`, { onclick: () => jump(index) }, cells);
  });
  const labels = Array.from({ length: size }, (_, index) => h(`i.${groupOf(roleOf(state, index + 1))}`, {}, index + 1));
  const element =
    columns.length > 0 &&
    h(".suspicion", {}, h("b", {}, say("suspicion")), h(".strip", {}, h(".labels", {}, labels), columns), h("small.muted", {}, say("suspicion_help")));
  function at(index) {
    const position = speeches.findLastIndex((each) => each <= index);
    columns.forEach((column, other) => column.classList.toggle("current", other === position));
    return steps[speeches[position]]?.suspicion;
  }
  return { element, at };
}
