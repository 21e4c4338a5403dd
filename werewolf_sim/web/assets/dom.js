"use strict";
// Helpers for every page. All text goes in through text nodes, so nothing said can become markup.

const boot = JSON.parse(document.getElementById("boot").textContent);

// Reads what this tab has kept under `key`, after keeping `value` if one is given. It outlasts a reload.
function kept(key, value) {
  try {
    if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return value;
  }
}

// Reads a preference, after storing `value` if one is given. The browser may forbid storage.
function remembered(key, value) {
  try {
    if (value) localStorage.setItem(`werewolf-${key}`, value);
    return localStorage.getItem(`werewolf-${key}`);
  } catch {
    return value;
  }
}

let language = (!boot.file && remembered("language")) || boot.language;
const words = () => boot.vocabulary[language];
const say = (key, ...values) => words()[key].replace(/\{\}/g, () => values.shift());
const player = (seat, names) => (names?.[seat - 1] ? say("named", names[seat - 1], seat) : say("player", seat));
const roleName = (role) => words().roles[role] ?? role;
const groupOf = (role) => boot.vocabulary.groups[role] ?? { wolf: "wolf", good: "villager" }[role] ?? "";
const translated = (table, key) => words()[table][key] ?? key;
const percent = (chance) => `${Math.round(100 * chance)}%`;

// Control characters and bidirectional overrides are shown as escapes, since they could disguise text.
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const plain = (text) =>
  String(text).replace(CONTROLS, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

const SHAPES = ["svg", "path", "line", "circle"];

// h("a.wide", {href: "#"}, "text", child): an element with classes, attributes and children.
function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = SHAPES.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value || null);
    else if (value || value === 0) element.setAttribute(key, value === true ? "" : value);
  }
  for (const child of children.flat(3)) {
    if (child || child === 0) element.append(child instanceof Node ? child : plain(child));
  }
  return element;
}

// `options` are pairs of a value and its text.
function dropdown(label, options, chosen, onchange) {
  const items = options.map(([value, text]) => {
    const option = h("option", { selected: value === chosen }, text);
    option.value = value;
    return option;
  });
  return h("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, items);
}

function openDialog(title, children, onclose) {
  const dialog = h(
    "dialog",
    { onclose: () => (dialog.remove(), onclose?.()), onclick: (event) => event.target === dialog && dialog.close() },
    h("header", {}, h("b", {}, title), h("button", { onclick: () => dialog.close() }, say("close"))),
    children,
  );
  document.body.append(dialog);
  dialog.showModal();
}

function showError(error) {
  document.querySelector(".error")?.remove();
  if (error) document.body.prepend(h("p.error", { role: "alert" }, error.message));
}

function applyTheme(theme) {
  if (theme) document.documentElement.dataset.theme = remembered("theme", theme);
}

// The buttons at the end of each page's bar. `redraw` is called when the language has changed.
function preferenceButtons(redraw) {
  const switchLanguage = () => {
    language = remembered("language", language === "en" ? "zh" : "en");
    redraw();
  };
  const switchTheme = () => applyTheme(getComputedStyle(document.documentElement).colorScheme === "dark" ? "light" : "dark");
  document.documentElement.lang = language;
  return [
    h("button.language", { onclick: switchLanguage }, language === "en" ? "中文" : "EN"),
    h("button.theme", { onclick: switchTheme, "aria-label": say("theme"), title: say("theme") }, "◐"),
  ];
}

applyTheme(remembered("theme"));
