// The table and the events of a game, as the viewer and a player's page both draw them.
// `game` holds `size`, `names` and `personas`, and for the moderator `agents` and `models`.

// What the reader knows of the seats after each step.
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
const seatNumbers = (game) => Array.from({ length: game.size }, (_, index) => index + 1);
const beginsPhase = (step) => step.kind === "night" || step.kind === "day";
const heart = (state, seat) => state.lovers.includes(seat) && h("span.heart", { title: say("lovers") }, "♥");
const modelChip = (game, seat) => game.models?.includes(seat) && h("span.chip.model", {}, say("model"));

// On a phone the table has at most six seats across, or eight at a very large table.
function tableElement(game) {
  const rows = Math.ceil(game.size / (game.size > 18 ? 8 : 6));
  return h(".table", { style: `--across:${Math.ceil(game.size / rows)}` });
}

function seatElement(game, state, seat, { tag = "div", speaking, chance } = {}) {
  const role = roleOf(state, seat);
  const dead = state.dead.includes(seat);
  const [name, agent] = [game.names[seat - 1], game.agents?.[seat - 1]];
  return h(
    `${tag}.seat.${dead ? "dead" : ""}.${speaking ? "speaking" : ""}`,
    { title: [game.personas[seat - 1], agent].filter(Boolean).join(" · ") },
    token(state, seat),
    h("span.card", {}, name && h("b", {}, name), role ? roleName(role) : "?", agent && h("small", {}, modelChip(game, seat), agent)),
    h(
      "span.marks",
      {},
      state.sheriff === seat && h("span.badge", { title: say("sheriff") }, "★"),
      heart(state, seat),
      dead && "✝",
    ),
    chance !== undefined && h("span.meter", { style: `width:${100 * chance}%`, title: percent(chance) }),
  );
}

// `anchor` is the link to this step, which goes at the end of the first line.
function eventElement(step, state, game, anchor) {
  if (step.kind === "speech") return speechElement(step, state, game, anchor);
  if (step.kind === "ballot") return ballotElement(step, state, game, anchor);
  if (step.kind === "game_over") return endingElement(step, state, game);
  if (beginsPhase(step)) return h("h2", {}, step.words[language]);
  return h("p.line", {}, step.words[language], anchor);
}

function speechElement(step, state, game, anchor) {
  // On a player's own page, a card beside a speech would look as if the table had been shown it.
  const role = !game.seat && roleOf(state, step.seat);
  const occasion = { night: "to_pack", election: "election", last_words: "last_words" }[step.phase];
  const about = [role && roleName(role), game.agents?.[step.seat - 1], occasion && say(occasion)];
  const statements = step.statements[language].map(([text, lie, inferred]) =>
    h(
      `span.statement.${lie ? "lie" : ""}.${inferred ? "inferred" : ""}`,
      { title: inferred && say("inferred_help") },
      inferred && h("i", {}, `${say("inferred")}: `),
      text,
      lie && h("b", {}, ` ✗ ${say("false")}`),
    ),
  );
  const speaker = h("b", { title: game.personas[step.seat - 1] }, player(step.seat, game.names));
  return h(
    ".speech",
    {},
    token(state, step.seat),
    h(
      ".bubble",
      {},
      h(".who", {}, speaker, modelChip(game, step.seat), h("span.muted", {}, about.filter(Boolean).join(" · ")), anchor),
      h("p.said", {}, markedText(step.text, step.span), step.cut && h("span.muted", {}, " ✂")),
      statements.length > 0 && h(".statements", {}, statements),
    ),
  );
}

// `span` counts code points, as Python does.
function markedText(text, span) {
  if (!span) return text;
  const part = (start, end) => [...text].slice(start, end).join("");
  return [part(0, span[0]), h("mark", {}, part(...span)), part(span[1])];
}

function ballotElement(step, state, game, anchor) {
  const voter = (seat, target) => {
    const decision = step.thoughts?.find((each) => each.seat === seat)?.decision;
    const weight = target && seat === step.weighted && h("span.badge", {}, "★");
    return h("span.voter", {}, token(state, seat), weight, decision && h("small", {}, `#${decision}`));
  };
  const rows = step.votes.map(([target, voters, count]) =>
    h(
      `.votes.${step.leaders.includes(target) ? "leads" : ""}`,
      {},
      h("span.target", {}, target ? [token(state, target), h("b", {}, count)] : h("span.muted", {}, say("abstained"))),
      h("span.muted", {}, "←"),
      h("span.tokens", {}, voters.map((seat) => voter(seat, target))),
    ),
  );
  const title = say(step.phase === "election" ? "ballot_election" : "ballot", step.ballot);
  const weighed = step.votes.some(([target, voters]) => target && voters.includes(step.weighted));
  const tied = step.leaders.map((seat) => player(seat, game.names)).join(language === "zh" ? "、" : ", ");
  return h(
    ".ballot",
    { "aria-label": step.words[language] },
    h(".who", {}, h("b", {}, title), anchor),
    rows,
    weighed && h("p", {}, h("span.badge", {}, "★ "), say("weight")),
    step.leaders.length > 1 && h("p.tie", {}, h("b", {}, say("tie", tied))),
    step.extra.map(([seat, votes]) => h("p.extra", {}, say("extra_votes", player(seat, game.names), `${votes > 0 ? "+" : ""}${votes}`))),
    step.short_of && h("p.short", {}, h("b", {}, say(`short_of_${step.short_of}`))),
  );
}

function endingElement(step, state, game) {
  const group = (key, won) => {
    const seats = seatNumbers(game).filter((seat) => (step.sides[seat - 1] === step.winner) === won);
    const third = (seat) => !["good", "wolves"].includes(step.sides[seat - 1]) && say(step.sides[seat - 1]);
    const about = (seat) => [game.names[seat - 1], roleName(state.roles[seat]), third(seat)].filter(Boolean).join(" · ");
    const each = (seat) => h("span", {}, token(state, seat), about(seat), heart(state, seat));
    return seats.length > 0 && h(`p.outcome.${key}`, {}, h("b", {}, say(key)), seats.map(each));
  };
  return h("", {}, h(`h2.${step.winner}`, {}, step.words[language]), group("winners", true), group("losers", false));
}
