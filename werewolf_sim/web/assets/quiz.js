// A quiz's positions, and every agent's answer in one of them.

const verdict = (answer) => h(`b.${answer.missed ? "wrong" : "right"}`, {}, answer.is_vote ? (answer.missed ? "✗" : "✓") : percent(answer.score));
const choice = (answer, names) => (answer.target ? player(answer.target, names) : answer.is_vote || !answer.text ? say("abstained") : "");
const answerer = (answer) => (answer.is_original ? say("original", answer.agent) : answer.agent);

async function quizPage({ quiz, only = "" }) {
  const found = await load("quiz", { name: quiz, only });
  const row = (each) =>
    h(
      "a.game.position",
      { href: link({ game: each.game, view: each.seat, step: each.event, quiz, position: String(each.position) }) },
      h("b", {}, `${say("game", each.game)} · ${player(each.seat)} · ${roleName(each.role)}`),
      each.answers.map((answer) => h("span", {}, h("span.muted", {}, `${answerer(answer)} `), choice(answer), " ", verdict(answer))),
    );
  const kinds = ["", "disagree", "missed"].map((kind) => [kind, say(`positions_${kind || "all"}`)]);
  const filter = dropdown(say("positions_all"), kinds, only, (kind) => (location.hash = link({ quiz, only: kind })));
  const count = h("p.count", {}, say("positions_shown", found.positions.length, found.count));
  return {
    bar: [h("b", {}, `${say("quiz")} · ${quiz}`), h("span.muted")],
    main: h("main.list", {}, h("p.muted", {}, found.headline), h(".filters", {}, filter), count, found.positions.map(row)),
    ...keepingItsPlace(() => link({ quiz, only })),
  };
}

function quizAnswers(asked, game) {
  const line = (answer) =>
    h(
      ".thought",
      {},
      h(".who", {}, h("b", {}, answerer(answer)), choice(answer, game.names), verdict(answer)),
      answer.fallback && h("p.fallback", {}, say("fallback", outcomeName(answer.fallback))),
      answer.text && h("p.said", {}, answer.text),
      answer.reasoning && h("p.said.muted", {}, `${say("thinks")}: ${answer.reasoning.trim()}`),
    );
  const wolves = asked.wolves.map((seat) => player(seat, game.names)).join(language === "zh" ? "、" : ", ");
  const task = say(asked.answers[0].is_vote ? "asked_to_vote" : "asked_to_speak");
  return h(".quiz-answers", {}, h("p", {}, h("b", {}, task), " ", say("the_wolves", wolves)), asked.answers.map(line));
}
