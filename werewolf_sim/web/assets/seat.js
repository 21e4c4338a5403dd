// One person's page: his card, the table, the talk as it happens, and his turn.

const RETRY_MILLISECONDS = 1000;
const SETTLING_MILLISECONDS = 400; // A tap this soon after a new question was meant for the previous one.

let game = { stage: "waiting", steps: [] };
let [socket, panel, due, askedAt, notice] = [null, {}, null, 0, null];
let draft = { seats: [], text: "", answers: {} };
let drawn = 0; // How many steps are on the page.

const [bar, seating, talk, bottom] = [h("header.bar"), h(".top"), h("main.talk", { "aria-live": "polite" }), h("footer")];
document.body.append(h(".seat-page", {}, bar, seating, talk, bottom));

// Reads the half-typed speech, after storing `text` if it is given, so that it survives a reload.
function keepDraft(text) {
  const key = `${location.pathname}/${game.game}/${game.question?.move}`;
  try {
    if (text !== undefined) sessionStorage.setItem(key, text);
    return sessionStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}${location.pathname}/talk`);
  socket.onopen = () => showError(null);
  socket.onmessage = (event) => receive(JSON.parse(event.data));
  socket.onclose = () => {
    if (game.stage === "done") return;
    due = null;
    showError(new Error(say("reconnecting")));
    setTimeout(connect, RETRY_MILLISECONDS);
  };
}

function send(message) {
  if (socket.readyState === WebSocket.OPEN && performance.now() - askedAt > SETTLING_MILLISECONDS) {
    // A text box can cut an emoji in half, and the host refuses such text.
    const wellFormed = (_, value) => value?.toWellFormed?.() ?? value;
    socket.send(JSON.stringify({ ...message, game: game.game }, wellFormed));
  }
}

function receive(news) {
  const turn = () => `${game.game} ${game.stage === "over"} ${game.question?.move}`;
  const before = turn();
  if (news.question === null && due && due - performance.now() < 400) notice = "too_late";
  if ("game" in news) [game, drawn, notice] = [{ steps: [], names: [], personas: [] }, 0, null];
  game = { ...game, ...news, steps: [...game.steps, ...(news.steps ?? [])] };
  if ("question" in news) due = news.seconds === undefined ? null : performance.now() + 1000 * news.seconds;
  if (turn() !== before) {
    draft = { seats: [], text: keepDraft(), answers: {} };
    if (game.question) {
      [askedAt, notice] = [performance.now(), null];
      navigator.vibrate?.(80);
    }
  }
  draw(turn() !== before || "stage" in news || !game.question);
}

// The rules and the card are Markdown with only headings and bullets.
function textElement(text) {
  const line = (each) => (each.startsWith("#") ? h("h3", {}, each.replace(/^#+ /, "")) : h(each.startsWith("- ") ? "p.rule" : "p", {}, each.replace(/^- /, "")));
  return text.split("\n").filter(Boolean).map(line);
}

const rulesElement = () => textElement(game.rules[language].slice(game.rules[language].indexOf("#")));

function showRules() {
  openDialog(say("rules"), [game.card && h(".own-card", {}, textElement(game.card[language])), rulesElement()]);
}

function panelNow(state) {
  const saying = (...lines) => ({ element: h(".panel", { role: "status" }, lines.map((line) => line && h("p", {}, line))) });
  const button = (name, type, label) => h(`button.${name}`, { onclick: () => send({ type }) }, say(label));
  if (game.stage === "welcome" || game.stage === "declined") {
    const buttons = game.consent ? [button("primary", "ready", "agree"), game.stage === "welcome" && button("pass", "decline", "decline")] : button("primary", "ready", "ready");
    return { element: h(".panel", {}, game.stage === "declined" && h("p", {}, say("declined")), h(".buttons", {}, buttons)) };
  }
  if (game.stage === "waiting") return saying(say("waiting"));
  if (game.stage === "done") return saying(resultLine(game), say("done"));
  if (game.stage === "over") return surveyPanel(game, draft, send);
  if (game.question) return questionPanel(game, draft, send, draw);
  const isNight = game.steps.findLast(beginsPhase)?.kind === "night";
  const doing = isNight ? say("asleep") : game.speaker ? say("speaking", player(game.speaker, game.names)) : say("others_turn");
  return saying(notice && say(notice), state.dead.includes(game.seat) && say("you_are_out"), doing);
}

// Adds the new steps. Returns whether the reader was at the end, and so should be kept there.
function drawTalk(states) {
  const atEnd = talk.scrollHeight - talk.scrollTop - talk.clientHeight < 80;
  if (!drawn) talk.replaceChildren();
  if (!game.steps.length && game.rules) {
    const consent = game.consent && [h("h2", {}, say("before_you_begin")), h(".consent", {}, inLanguage(game.consent))];
    talk.append(h(".welcome", {}, consent, h("p.lead", {}, say("welcome")), rulesElement()));
  }
  for (; drawn < game.steps.length; drawn++) {
    const step = game.steps[drawn];
    if (beginsPhase(step)) talk.append(h(`section.${step.kind}`));
    const body = step.kind === "dealt" ? h(".own-card", {}, h("h2", {}, say("your_card")), textElement(game.card[language])) : eventElement(step, states[drawn], game);
    const element = h(`.step.is-${step.kind}.${step.secret ? "secret" : ""}.${step.seat === game.seat ? "own" : ""}`, {}, body);
    (talk.querySelector("section:last-of-type") ?? talk).append(element);
  }
  return atEnd && game.steps.length > 0;
}

// The panel is left alone unless it has changed, since he may be typing in it.
function draw(withPanel = true) {
  const states = tableStates(game.steps);
  const state = states.at(-1);
  const follows = drawTalk(states);
  if (withPanel) bottom.replaceChildren((panel = panelNow(state)).element);
  const role = state?.roles[game.seat];
  const title = role ? `${player(game.seat, game.names)} · ${roleName(role)}` : say("werewolf");
  document.title = game.question ? `● ${say("werewolf")}` : say("werewolf");
  const progress = game.games > 1 && h("span.muted.wide", {}, say("game_of", game.game, game.games));
  const rules = game.rules && h("button", { onclick: showRules }, say("rules"));
  bar.replaceChildren(...[h("b.title", {}, title), progress, rules, ...preferenceButtons(() => ((drawn = 0), draw()))].filter(Boolean));
  seating.replaceChildren(...(state ? [tableFor(state)] : []));
  tick();
  if (follows) talk.scrollTop = talk.scrollHeight;
}

function tableFor(state) {
  const table = tableElement(game);
  for (const seat of seatNumbers(game)) {
    const element = seatElement(game, state, seat, { tag: "button", speaking: game.speaker === seat });
    element.disabled = !panel.tappable?.includes(seat);
    element.setAttribute("aria-pressed", !element.disabled && draft.seats.includes(seat));
    element.addEventListener("click", () => (panel.tap(seat), draw()));
    if (seat === game.seat) element.append(h("span.chip.you", {}, say("you")));
    table.append(element);
  }
  return table;
}

function tick() {
  const left = due && Math.max(0, (due - performance.now()) / 1000);
  const clock = bottom.querySelector(".clock");
  clock?.replaceChildren(due ? say("seconds", Math.ceil(left)) : "");
  clock?.classList.toggle("urgent", !!due && left < 10);
  if (due && left < 1.2) panel.timeIsUp?.();
}

setInterval(tick, 250);
draw();
connect();
