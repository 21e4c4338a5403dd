// The frame around both pages: routing, language, theme and keys.

const frame = h(".frame");
document.body.append(frame);
let keys = {};
let renders = 0;

function fail(error) {
  frame.querySelector(".error")?.remove();
  frame.prepend(h("p.error", { role: "alert" }, error.message));
}

function applyTheme(theme) {
  if (theme) document.documentElement.dataset.theme = remembered("theme", theme);
}

function switchTheme() {
  const dark = getComputedStyle(document.documentElement).colorScheme === "dark";
  applyTheme(dark ? "light" : "dark");
}

function switchLanguage() {
  language = remembered("language", language === "en" ? "zh" : "en");
  render();
}

async function render() {
  const own = ++renders;
  const here = { ...place(), ...(boot.file && { game: boot.file.game }) };
  frame.classList.add("loading");
  const page = await (here.game ? gamePage(here) : listPage(here)).catch((error) => ({ error }));
  if (own !== renders) return;
  keys = page.keys ?? {};
  document.documentElement.lang = language;
  document.title = [here.game && say("game", here.game), boot.title].filter(Boolean).join(" · ");
  const home = boot.file ? h("span.home", {}, boot.title) : h("a.home", { href: link(here.game ? lastFilters : {}) }, here.game ? "‹ " : "", boot.title);
  const bar = h(
    "header.bar",
    {},
    home,
    page.bar,
    h("button.language", { onclick: switchLanguage }, language === "en" ? "中文" : "EN"),
    h("button.theme", { onclick: switchTheme, "aria-label": say("theme"), title: say("theme") }, "◐"),
  );
  frame.replaceChildren(bar, page.main ?? "");
  frame.classList.remove("loading");
  scrollTo(0, 0);
  page.ready?.();
  if (page.error) fail(page.error);
}

addEventListener("keydown", (event) => {
  const busy = event.target.closest?.("input, select") || document.querySelector("dialog");
  const action = keys[event.key] ?? keys[event.key.toLowerCase()];
  if (action && !busy && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
});
addEventListener("hashchange", render);
applyTheme(remembered("theme"));
render();
