// One person's page: his card, the table, the talk as it happens, and his turn.

const RETRY_MILLISECONDS = 1000;
const SILENCE_MILLISECONDS = 6500; // The host sends a heartbeat every two seconds.
const SETTLING_MILLISECONDS = 400; // A tap this soon after the panel has changed was meant for the previous one.
const REPLACED = 4001;

let game = { stage: "waiting", steps: [] };
let [socket, panel, due, changedAt, notice, silence] = [null, {}, null, 0, null, null];
let draft = {}; // What he has chosen or typed in this turn. `sent` is his answer, until the host has it.
let [drawn, follows, declined] = [0, true, false]; // `drawn` counts the steps on the page.

const [bar, seating, talk, bottom] = [h("header.bar"), h(".top"), h("main.talk", { "aria-live": "polite" }), h("footer")];
document.body.append(h(".seat-page", {}, bar, seating, talk, bottom));
// The talk follows the news unless he has scrolled up.
let scrolledTo = 0;
talk.addEventListener("scroll", () => {
  const atEnd = talk.scrollHeight - talk.scrollTop - talk.clientHeight < 80;
  if (atEnd || talk.scrollTop < scrolledTo) follows = atEnd;
  scrolledTo = talk.scrollTop;
});

const turn = () => `${location.pathname}/${game.game}/${game.stage}/${game.question?.move}`;
const keepDraft = () => kept(turn(), draft);

function connect() {
  const own = (socket = new WebSocket(`${location.origin.replace("http", "ws")}${location.pathname}/talk`));
  const lost = (event) => {
    own.onclose = own.onmessage = null;
    own.close();
    clearTimeout(silence);
    if (game.stage === "done") return;
    showError(new Error(say(event?.code === REPLACED ? "replaced" : "reconnecting")));
    if (event?.code !== REPLACED) setTimeout(connect, RETRY_MILLISECONDS);
  };
  const listen = () => (clearTimeout(silence), (silence = setTimeout(lost, SILENCE_MILLISECONDS)));
  own.onclose = lost;
  own.onmessage = (event) => {
    const news = JSON.parse(event.data);
    listen();
    showError(null);
    if (Object.keys(news).length) receive(news);
    if ("game" in news && draft.sent) transmit(draft.sent); // The host ignores one that it has had.
  };
  listen();
}

function transmit(message) {
  // A text box can cut an emoji in half, and the host refuses such text.
  const wellFormed = (_, value) => value?.toWellFormed?.() ?? value;
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ ...message, game: game.game }, wellFormed));
}

const hasSettled = () => performance.now() - changedAt > SETTLING_MILLISECONDS;

function send(message) {
  if (!hasSettled() || draft.sent) return;
  draft.sent = message;
  keepDraft();
  transmit(message);
  draw();
}

function receive(news) {
  const [before, asked, number] = [turn(), game.question?.move, game.game];
  if ("game" in news) [game, drawn] = [{ steps: [], names: [], personas: [] }, 0];
  game = { ...game, ...news, steps: [...game.steps, ...(news.steps ?? [])] };
  if (turn() !== before || "seconds" in news) due = news.seconds === undefined ? null : performance.now() + 1000 * news.seconds;
  if (turn() !== before) {
    kept(before, null);
    draft = kept(turn()) ?? { seats: [], text: "", answers: {} };
    notice = asked && number === game.game && (game.taken === asked ? "move_is_in" : "too_late");
    changedAt = performance.now();
    if (game.question || game.stage === "over") {
      document.querySelector("dialog")?.close();
      navigator.vibrate?.(80);
      follows = true;
    }
  } else if (notice === "move_is_in" && news.steps?.some(beginsPhase)) notice = null;
  draw(turn() !== before || !(game.question || game.stage === "over"));
}

// The rules and the card are Markdown with only headings and bullets.
function textElement(text) {
  const line = (each) => (each.startsWith("#") ? h("h3", {}, each.replace(/^#+ /, "")) : h(each.startsWith("- ") ? "p.rule" : "p", {}, each.replace(/^- /, "")));
  return text.split("\n").filter(Boolean).map(line);
}

const rulesElement = () => textElement(game.rules[language].slice(game.rules[language].indexOf("#")));

function showRules() {
  openDialog(say("rules"), [game.card && h(".own-card", {}, textElement(game.card[language])), rulesElement()]);
  if (game.question) document.querySelector("dialog header b").after(h("b.urgent", {}, say("your_turn"), " ", h("span.clock")));
}

function panelNow(state) {
  const saying = (...lines) => ({ element: h(".panel", { role: "status" }, lines.map((line) => line && h("p", {}, line))) });
  if (draft.sent) return saying(say("sending"));
  if (game.stage === "welcome") {
    // A refusal stays on this page, so the link is new to whoever is given it next.
    const decline = () => ((declined = true), transmit({ type: "decline" }), draw());
    const ready = h("button.primary", { onclick: () => send({ type: "ready" }) }, say(game.consent ? "agree" : "ready"));
    const refuse = game.consent && !declined && h("button.pass", { onclick: decline }, say("decline"));
    return { element: h(".panel", {}, declined && h("p", {}, say("declined")), h(".buttons", {}, ready, refuse)) };
  }
  if (game.stage === "waiting") return saying(say("waiting"));
  if (game.stage === "done") return saying(resultLine(game), say("done"));
  if (game.stage === "over") return surveyPanel(game, draft, send);
  if (game.question) return questionPanel(game, draft, send, draw);
  const isNight = game.steps.findLast(beginsPhase)?.kind === "night";
  const doing = isNight ? say("asleep") : game.speaker ? say("speaking", player(game.speaker, game.names)) : say("others_turn");
  return saying(notice && say(notice), state.dead.includes(game.seat) && say("you_are_out"), doing);
}

// Adds the new steps.
function drawTalk(states) {
  if (!drawn && (game.steps.length || talk.dataset.shows !== `${game.game} ${language}`)) talk.replaceChildren();
  if (!drawn) [follows, talk.dataset.shows] = [true, `${game.game} ${language}`];
  if (!talk.children.length && !game.steps.length && game.rules) {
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
}

// The panel is left alone unless it has changed, since he may be typing in it.
function draw(withPanel = true) {
  const states = tableStates(game.steps);
  const state = states.at(-1);
  drawTalk(states);
  if (withPanel) bottom.replaceChildren((panel = panelNow(state)).element);
  const role = state?.roles[game.seat];
  const title = role ? `${player(game.seat, game.names)} · ${roleName(role)}` : say("werewolf");
  document.title = game.question ? `● ${say("werewolf")}` : say("werewolf");
  const progress = game.games > 1 && h("span.muted.wide", {}, say("game_of", game.game, game.games));
  const rules = game.rules && h("button", { onclick: showRules }, say("rules"));
  bar.replaceChildren(...[h("b.title", {}, title), progress, rules, ...preferenceButtons(() => ((drawn = 0), draw()))].filter(Boolean));
  seating.replaceChildren(...(state ? [tableFor(state)] : []));
  tick();
  if (follows && game.steps.length) talk.scrollTop = talk.scrollHeight;
}

function tableFor(state) {
  const table = tableElement(game);
  for (const seat of seatNumbers(game)) {
    const element = seatElement(game, state, seat, { tag: "button", speaking: game.speaker === seat });
    element.disabled = !panel.tappable?.includes(seat);
    element.setAttribute("aria-pressed", !element.disabled && draft.seats.includes(seat));
    element.addEventListener("click", () => (panel.tap(seat), keepDraft(), draw()));
    if (seat === game.seat) element.append(h("span.chip.you", {}, say("you")));
    table.append(element);
  }
  return table;
}

function tick() {
  const left = due && Math.max(0, (due - performance.now()) / 1000);
  for (const clock of document.querySelectorAll(".clock")) {
    clock.replaceChildren(due ? say("seconds", Math.ceil(left)) : "");
    clock.classList.toggle("urgent", !!due && left < 10);
  }
  if (due && left < 1.2) panel.timeIsUp?.();
}

setInterval(tick, 250);
draw();
connect();
