"use strict";
// Rows are drawn this many at a time, as they scroll into view.
const PAGE = 100;
const COMMON = 12;
const ORDER = ["fault", "unreachable", "pending", "unknown", "warn", "ok", "skipped"];
const $ = (id) => document.getElementById(id);
const byStatus = (a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status);
const needsAttention = (finding) => !["ok", "skipped"].includes(finding.status);

const data = JSON.parse($("data").textContent);
const findings = data.findings.map(([id, area, status, summary, remedy, ...evidence]) => ({
  id, area, status, summary, remedy, evidence, text: [id, summary, ...evidence].join("\n").toLowerCase(),
}));
const areas = [...new Set(findings.map((finding) => finding.area))];
const names = new Intl.Collator("en", { numeric: true });
const nodes = data.nodes
  .map(([name, status, notes, own, ...ports]) => ({
    name, status, notes,
    findings: own.map((n) => findings[n]).sort(byStatus),
    ports: ports.map(([rail, status, rates, title]) => ({ rail, status, rates, title })),
  }))
  .sort((a, b) => byStatus(a, b) || names.compare(a.name, b.name));
const rails = [...new Set(nodes.flatMap((node) => node.ports.map((port) => port.rail)))].sort(names.compare);
let matching = [];

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function article(finding, ...rest) {
  const box = element("article");
  box.append(element("span", finding.status, finding.status), element("strong", finding.id));
  box.append(element("p", finding.summary), ...rest);
  return box;
}

function showNode(node, area, button) {
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  const chosen = node.findings.filter((finding) => (area ? finding.area === area : finding.status !== "skipped"));
  $("detail").replaceChildren(
    element("h2", `${node.name}: ${area ?? node.status}`),
    ...node.notes.map((note) => element("p", note)),
    ...chosen.map((finding) => article(
      finding,
      ...(finding.evidence.length ? [element("pre", finding.evidence.join("\n"))] : []),
      element("p", finding.remedy),
    )),
  );
}

function showOverview() {
  const groups = new Map();
  for (const finding of matching.flatMap((node) => node.findings.filter(needsAttention))) {
    const key = `${finding.status} ${finding.id}`;
    groups.set(key, groups.get(key) ?? { ...finding, count: 0 }).get(key).count += 1;
  }
  const common = [...groups.values()].sort((a, b) => byStatus(a, b) || b.count - a.count).slice(0, COMMON);
  $("detail").replaceChildren(
    element("h2", common.length ? "Worst findings" : "No finding needs attention"),
    element("p", "Click a node or a cell for its evidence."),
    ...common.map((group) => article(group, element("em", group.count > 1 ? `and ${group.count - 1} more` : "on one node"))),
  );
}

function cell(tag, text, status, node, area) {
  const box = element(tag);
  const button = box.appendChild(element("button", text, status));
  button.setAttribute("aria-label", `${node.name} ${area ?? ""} ${status}`);
  button.addEventListener("click", () => showNode(node, area, button));
  return box;
}

// A node tested alone may have several ports on one rail.
function railCell(node, rail) {
  const box = element("td");
  for (const port of node.ports.filter((each) => each.rail === rail)) {
    const button = cell("td", port.rates, port.status, node, "fabric").firstChild;
    button.title = port.title;
    button.setAttribute("aria-label", `${node.name} ${port.title} ${port.status}`);
    box.append(button);
  }
  return box;
}

function row(node) {
  const line = element("tr");
  line.append(cell("th", node.name, node.status, node));
  if (!node.findings.length) {
    line.append(Object.assign(cell("td", node.status, node.status, node), { colSpan: areas.length + rails.length || 1 }));
    return line;
  }
  for (const area of areas) {
    const status = node.findings.find((finding) => finding.area === area)?.status;
    line.append(status ? cell("td", status === "skipped" ? "–" : status, status, node, area) : element("td"));
  }
  line.append(...rails.map((rail) => railCell(node, rail)));
  return line;
}

function drawMore() {
  const drawn = $("grid").rows.length;
  $("grid").append(...matching.slice(drawn, drawn + PAGE).map(row));
  $("more").hidden = $("grid").rows.length >= matching.length;
}

function filter() {
  const statuses = new FormData($("filters")).getAll("status");
  const area = $("area").value;
  const words = $("search").value.trim().toLowerCase();
  const hits = new Set(findings.filter((finding) => finding.text.includes(words)));
  matching = nodes.filter((node) => statuses.includes(node.status)
    && (!area || node.findings.some((finding) => finding.area === area && needsAttention(finding)))
    && ([node.name, ...node.notes].join("\n").toLowerCase().includes(words) || node.findings.some((it) => hits.has(it))));
  $("shown").textContent = `${matching.length} shown`;
  $("grid").replaceChildren();
  drawMore();
  showOverview();
}

for (const area of areas) {
  $("head").append(Object.assign(element("th", area.replace("_", " ")), { scope: "col" }));
  $("area").append(new Option(`Trouble in ${area}`, area));
}
for (const rail of rails) {
  const head = $("head").appendChild(Object.assign(element("th", rail), { scope: "col" }));
  head.append(element("small", "Gb/s out / in"));
}
$("filters").addEventListener("input", filter);
$("area").addEventListener("change", filter);
$("filters").addEventListener("submit", (event) => event.preventDefault());
$("more").addEventListener("click", drawMore);
new IntersectionObserver(([entry]) => entry.isIntersecting && drawMore()).observe($("more"));
filter();
