// Building elements and writing numbers. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("settings").textContent);
const parts = new Map();

/** Reads a part of the page's data when it is first needed. A large page has them compressed. */
function part(id) {
  if (!parts.has(id)) {
    const text = byId(id).textContent;
    parts.set(id, settings.isCompressed ? inflate(text) : JSON.parse(text));
  }
  return parts.get(id);
}

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

function inflate(base64) {
  const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

const isGiven = (value) => value !== undefined && value !== null;

// Content is described by plain objects, which are far cheaper than elements. So the search can read what every
// row would show, while only the rows on screen become elements.
const html = (tag, attributes = {}, ...children) => ({ tag, attributes, children });
const svg = (tag, attributes = {}, ...children) => ({ tag, attributes, children, isSvg: true });
const span = (className, ...children) => html("span", { class: className }, children);
const line = (className, ...children) => html("div", { class: className }, children);
const small = (...children) => html("small", {}, children);
const chip = (className, label) => span(`chip ${className}`, label);
const button = (label, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, label);

/** Lets a name that is too long for its column continue on the next line, but only between its parts. */
function inParts(text) {
  const pieces = text.split(/(?<=[^M]_|\/)|(?<=\d|\d[A-Z][a-z]{2})(?=fs|del|ins|dup|ext)/);
  return { ...span(null, pieces.map((piece, place) => [place > 0 && html("wbr"), piece])), text };
}

/** Makes the content's elements, and adds them to `parent`. Whatever is empty or false is left out. */
function append(parent, content) {
  if (Array.isArray(content)) {
    for (const each of content) append(parent, each);
  } else if (content?.tag) {
    parent.append(createElement(content));
  } else if (content || content === 0) {
    parent.append(content);
  }
}

function createElement({ tag, attributes, children, isSvg }) {
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") element.addEventListener("click", value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isGiven(value)) element.setAttribute(name, value);
  }
  append(element, children);
  return element;
}

function replaceContent(parent, ...content) {
  parent.replaceChildren();
  append(parent, content);
}

/** Collects the pieces of text that the content shows. */
function textsOf(content, texts = []) {
  if (Array.isArray(content)) {
    for (const each of content) textsOf(each, texts);
  } else if (content?.tag) {
    textsOf(content.text ?? content.children, texts);
  } else if (content || content === 0) {
    texts.push(String(content));
  }
  return texts;
}

const WHOLE_NUMBER = new Intl.NumberFormat("en");
const whole = (value) => WHOLE_NUMBER.format(value);
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const fixed = (value, digits = 1) => value.toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
const signed = (value, digits = 1) => (value > 0 ? "+" : "") + fixed(value, digits);
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

function percent(share) {
  if (share === 0 || share === 1) return `${100 * share}%`;
  if (share < 0.01) return "<1%";
  if (share > 0.99) return ">99%";
  // ClinGen's PVS1 turns on 10%, so rounding must not hide the side.
  return `${(100 * share).toFixed(Math.abs(share - 0.1) < 0.01 ? 1 : 0)}%`;
}

function frequencyText(frequency) {
  if (frequency === 0) return "0";
  return frequency < 0.0001 ? frequency.toExponential(1) : frequency.toPrecision(2);
}

/** Shortens long names by the start that all of them share, and never by the part that tells them apart. */
function shortNames(names) {
  if (names.length < 2 || names.every((name) => name.length <= 10)) return names;
  let shared = 0;
  while (shared < names[0].length && names.every((name) => name[shared] === names[0][shared])) shared++;
  const wordStart = names[0].slice(0, shared).search(/[^-_. ]{0,4}$/);
  const cut = Math.min(wordStart, ...names.map((name) => name.length - 1));
  return cut < 4 ? names : names.map((name) => `…${name.slice(cut)}`);
}
