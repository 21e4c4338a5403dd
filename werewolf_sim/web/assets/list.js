// The list of games, its filters and the search.

const HITS_SHOWN = 3;
let lastFilters = {};

async function listPage(filters) {
  lastFilters = filters;
  const run = await load("run");
  const set = (key) => (value) => (location.hash = link({ ...filters, [key]: value }));
  const pick = (key, options) =>
    choice(say(`any_${key}`), [["", say(`any_${key}`)], ...options], filters[key] ?? "", set(key));
  const search = h("input", { type: "search", value: filters.q, placeholder: say("search"), "aria-label": say("search") });
  const submit = (event) => {
    event.preventDefault();
    set("q")(search.value.trim());
  };
  const fallbacks = h("input", {
    type: "checkbox",
    checked: !!filters.fallbacks,
    onchange: (event) => set("fallbacks")(event.target.checked && "1"),
  });

  const rows = h(".games");
  const more = h("button.more", { onclick: () => append().catch(fail) }, say("more"));
  let after = 0;
  async function append() {
    more.disabled = true;
    const page = await load("games", { ...filters, after });
    rows.append(...page.games.map((game) => gameRow(game, run.background)));
    after = page.games.at(-1)?.game ?? after;
    if (!after) rows.append(h("p.empty", {}, say("nothing")));
    more.disabled = false;
    more.hidden = !page.more && run.stored >= run.planned;
  }
  await append();

  const form = h(
    "form.filters",
    { onsubmit: submit },
    search,
    pick("agent", run.agents.map((agent) => [agent, agent])),
    pick("role", run.roles.map((role) => [role, roleName(role)])),
    pick("winner", boot.vocabulary.results.map((side) => [side, say(side)])),
    h("label", {}, fallbacks, say("with_fallbacks")),
  );
  const stored = say("stored", run.stored.toLocaleString("en"), run.planned.toLocaleString("en"));
  return { bar: [h("span.muted", {}, stored)], main: h("main.list", {}, form, rows, more) };
}

function gameRow(game, background) {
  const team = (wolves) => {
    const own = game.seats.filter(([, role]) => (groupOf(role) === "wolf") === wolves);
    const names = [...new Set(own.map(([agent]) => agent))].join(", ");
    return h("span.team", {}, h("small", {}, say(wolves ? "wolves" : "good")), names);
  };
  const seats = game.seats.map(([agent, role], index) =>
    h(`span.token.${groupOf(role)}${agent === background ? ".background" : ""}`, { title: `${roleName(role)} · ${agent}` }, index + 1),
  );
  const hits = (game.hits ?? []).map(({ id, seat, parts }) =>
    h(
      "a.hit",
      { href: link({ game: game.game, step: id }) },
      h("b", {}, `${player(seat)} · ${roleName(game.seats[seat - 1][1])}`),
      parts[0],
      h("mark", {}, parts[1]),
      parts[2],
    ),
  );
  const rest = hits.slice(HITS_SHOWN);
  return h(
    ".game",
    {},
    h(
      "a.summary",
      { href: link({ game: game.game }), title: game.label },
      h("b", {}, say("game", game.game)),
      h(`span.result.${game.winner ?? ""}`, {}, say(game.winner ? `${game.winner}_won` : "undecided")),
      team(true),
      team(false),
      h("span.team", {}, h("small", {}, say("rounds")), game.rounds, !!game.fallbacks && h("em", {}, ` · ${say("fallbacks")} ${game.fallbacks}`)),
      h("span.tokens", {}, seats),
    ),
    hits.slice(0, HITS_SHOWN),
    rest.length > 0 && h("details", {}, h("summary", {}, `+${rest.length}`), rest),
  );
}
