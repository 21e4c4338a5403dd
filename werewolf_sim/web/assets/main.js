// The frame around the viewer's pages: routing, keys, and polling a run in progress.

const POLL_MILLISECONDS = 2000;

// The address after "#" holds all the state, so any moment can be linked to.
const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
// A bare "#" would scroll the present page to its top, so an empty address is "#/".
const link = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString() || "/"}`;

async function load(name, fields) {
  const response = await fetch(`/data/${name}?${link(fields ?? {}).replace(/^#\/?/, "")}`).catch(() => {
    throw new Error(say("offline"));
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(say("missing", answer.error));
  return answer;
}

const frame = h(".frame");
document.body.append(frame);
let [page, list, run, renders] = [{}, null, null, 0];

// A page has the elements `bar` and `main`, perhaps the address `home` that leads back, and these hooks:
//   takes(here)      shows that address in place if it can, and returns whether it did
//   ready(following) is called once the page is in the document
//   keys, scrolled() handle the keyboard and scrolling
//   runChanged(run)  is called when a run in progress has changed
async function pageFor(here) {
  if (here.game) return gamePage(here);
  if (here.quiz) return quizPage(here);
  if (list?.language === language && list.takes(here)) return list;
  return (list = await listPage(here, (run ??= await load("run"))));
}

async function render({ anew, following } = {}) {
  const own = ++renders;
  const here = { ...place(), ...(boot.file && { game: boot.file.game }) };
  if (anew || !page.takes?.(here)) {
    frame.classList.toggle("loading", !anew);
    const made = await pageFor(here).catch((error) => ({ error }));
    if (own !== renders) return; // A later render has overtaken this one.
    page = made;
    document.title = [here.game && say("game", here.game), boot.title].filter(Boolean).join(" · ");
    const isInner = here.game || here.quiz;
    const home = boot.file ? h("span.home", {}, boot.title) : h("a.home", { href: page.home || (isInner && kept("list")) || link({}) }, isInner ? "‹ " : "", boot.title);
    frame.replaceChildren(h("header.bar", {}, home, page.bar, preferenceButtons(() => render({ anew: true }))), page.main ?? "");
    page.ready?.(following);
    if (here.game && !following) page.takes?.({ ...here, step: place().step }); // The reader may have moved on meanwhile.
    showError(page.error);
  }
  frame.classList.remove("loading");
  await showCall(here.game, here.call).catch(showError);
}

async function poll() {
  try {
    const now = await load("run");
    // A change waits while a call's dialog is open, so that the page stays still behind it.
    if (!place().call) {
      if (run && JSON.stringify(now) !== JSON.stringify(run)) {
        for (const each of new Set([list, page])) await each?.runChanged?.(now);
      }
      run = now;
    }
    if (!page.error) showError(null);
  } catch (error) {
    showError(error);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

addEventListener("keydown", (event) => {
  const busy = event.target.closest?.("input, select") || document.querySelector("dialog");
  const action = page.keys?.[event.key] ?? page.keys?.[event.key.toLowerCase()];
  if (action && !busy && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
});
addEventListener("scroll", () => frame.classList.contains("loading") || page.scrolled?.());
addEventListener("hashchange", () => render());
history.scrollRestoration = "manual";
render();
if (!boot.file) poll();
