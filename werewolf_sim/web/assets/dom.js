"use strict";
// Helpers for both pages. All text goes in through text nodes, so nothing said can become markup.

const boot = JSON.parse(document.getElementById("boot").textContent);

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
const percent = (chance) => `${Math.round(100 * chance)}%`;

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const plain = (text) =>
  String(text).replace(CONTROLS, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

// h("a.wide", {href: "#"}, "text", child): an element with classes, attributes and children.
function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value || value === 0) element.setAttribute(key, value === true ? "" : value);
  }
  for (const child of children.flat(3)) {
    if (child || child === 0) element.append(child instanceof Node ? child : plain(child));
  }
  return element;
}

function choice(label, options, chosen, onchange) {
  const items = options.map(([value, text]) => {
    const option = h("option", { selected: value === chosen }, text);
    option.value = value;
    return option;
  });
  return h("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, items);
}

// The address after "#" holds all the state, so any moment can be linked to.
const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const link = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;

async function load(name, fields) {
  const response = await fetch(`/data/${name}?${link(fields ?? {}).slice(1)}`).catch(() => {
    throw new Error(say("offline"));
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
