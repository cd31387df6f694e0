// Text only ever enters the page as text nodes.
const $ = selector => document.querySelector(selector);
const PAUSE = 150; // milliseconds without typing
const HOW = {
  dictionary: "from the dictionary",
  copy: "copied",
  glossary: "kept, or from the glossary",
  deleted: "deleted",
};
let timer, latest;

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function fill(section, container, children) {
  $(section).hidden = !children.length;
  $(`${section} ${container}`).replaceChildren(...children);
}

function attentionRows({ source, output, attention }) {
  if (!attention) return [];
  const heads = source.map(token => element("th", element("bdi", token)));
  const rows = attention.map((weights, j) => {
    const cells = weights.map((weight, i) => {
      const cell = element("td");
      cell.style.setProperty("--weight", weight);
      cell.title = `${output[j]}, ${source[i]}: ${weight.toFixed(2)}`;
      return cell;
    });
    return element("tr", element("th", element("bdi", output[j])), ...cells);
  });
  return [element("thead", element("tr", element("th"), ...heads)), element("tbody", ...rows)];
}

function markerRow({ marker, source, text, method }) {
  const cells = [marker ?? "none: inserted", source, text, HOW[method]];
  return element("tr", ...cells.map(cell => element("td", element("bdi", cell))));
}

function show(found) {
  const { translatedText = "", alternatives = [], replacements = [], faults = [], error } = found;
  const notes = translatedText ? [`Confidence ${found.confidence} of 100`, ...faults] : [];
  $("#translation").textContent = translatedText;
  $("#status").textContent = error ?? notes.join("; ");
  $("#status").classList.toggle("fault", Boolean(error || faults.length));
  fill("#alternatives", "ol", alternatives.map(text => element("li", element("bdi", text))));
  fill("#attention", "table", attentionRows(found));
  fill("#replacements", "tbody", replacements.map(markerRow));
}

async function call(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" } };
  return (await fetch(path, body && { ...request, body: JSON.stringify(body) })).json();
}

async function translate() {
  const [source, target] = $("#pair").value.split(" ");
  const order = { q: $("#text").value, source, target, alternatives: 4, api_key: $("#key").value };
  latest = order;
  const silence = () => ({ error: "The server does not answer." });
  const found = order.q.trim() ? await call("explain", order).catch(silence) : {};
  if (latest === order) show(found);
}

const [languages, settings] = await Promise.all([call("languages"), call("frontend/settings")]);
const names = new Map(languages.map(({ code, name }) => [code, name]));
for (const { code, name, targets } of languages) {
  for (const target of targets) {
    $("#pair").add(new Option(`${name} to ${names.get(target)}`, `${code} ${target}`));
  }
}
$("#key-field").hidden = !settings.keyRequired;
document.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE);
});
// A link can carry an example, as #q=TEXT, which browsers do not send with the address.
$("#text").value ||= new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
translate();
