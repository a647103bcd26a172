// A file goes up twice: for the preview, and unchanged again once that has been read.

import { call, fieldsOf, toast } from "./forms.js";

const MOST_LISTED = 50;
const form = document.getElementById("import");
const preview = document.getElementById("preview");
const complaint = form.querySelector(".complaint");
const confirm = preview.querySelector("button");
let previewed;

// A message quotes an option as a terminal needs it, and it may be pasted so.
const unquoted = (line) => line.trim().replace(/^'(.*)'$/, "$1");
const lines = (text) => text.split("\n").map(unquoted).filter(Boolean);
// Parted at the last equals sign, since a cell such as `Ct=22` may have one of its own.
const named = (text) => Object.fromEntries(lines(text).map((line) => {
  const at = line.lastIndexOf("=");
  return at < 0 ? ["", line] : [line.slice(0, at).trim(), line.slice(at + 1).trim()];
}));

function send({ file, kind, options }, isDryRun) {
  const query = new URLSearchParams({
    name: file.name,
    options: JSON.stringify({ ...options, dry_run: isDryRun }),
  });
  return call(`/api/imports/${kind}?${query}`, file);
}

const details = (people, fate) => Object.entries(people).map(
  ([heading, count]) => `${heading}: ${fate} for ${count.toLocaleString("en-US")}`,
);

function show(report) {
  const lists = {
    columns: Object.entries(report.columns).map(([heading, field]) => `${heading} → ${field}`),
    values: Object.entries(report.values).flatMap(([heading, readings]) => (
      Object.entries(readings).map(([value, reading]) => `${heading}: ${value} → ${reading}`)
    )),
    details: [...details(report.details_changed, "changed"), ...details(report.details_erased, "erased")],
    skipped: report.skipped.map(({ row, reason }) => `Row ${row}: ${reason}`),
    absent: report.absent,
    notes: report.notes,
  };
  for (const slot of preview.querySelectorAll("[data-count]")) {
    const name = slot.dataset.count;
    slot.textContent = report[name === "skipped" ? "skipped_rows" : name].toLocaleString("en-US");
  }
  for (const list of preview.querySelectorAll("[data-list]")) {
    const items = lists[list.dataset.list];
    const more = items.length > MOST_LISTED ? [`and ${items.length - MOST_LISTED} more`] : [];
    list.replaceChildren(...[...items.slice(0, MOST_LISTED), ...more].map(
      (textContent) => Object.assign(document.createElement("li"), { textContent }),
    ));
    list.parentElement.hidden = !items.length;
  }
  if (report.notes.some((note) => / --[a-z]/.test(note))) form.querySelector("details").open = true;
  preview.hidden = false;
  confirm.focus();
}

async function attempt(work) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  preview.hidden = true;
  complaint.textContent = "";
  await work().catch((error) => {
    complaint.textContent = error.message;
    if (/ --[a-z]/.test(error.message)) form.querySelector("details").open = true;
  });
  form.ariaBusy = null;
}

function showOptions() {
  preview.hidden = true;
  for (const option of form.querySelectorAll("[data-for]")) {
    option.hidden = !option.dataset.for.split(" ").includes(form.elements.kind.value);
  }
}

form.addEventListener("input", showOptions);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { kind, ...options } = fieldsOf(form);
  for (const [name, read] of Object.entries({ test: named, read: named, detail: lines })) {
    if (options[name]) options[name] = read(options[name]);
  }
  attempt(async () => {
    previewed = { file: form.querySelector("[type=file]").files[0], kind, options };
    show(await send(previewed, true));
  });
});
confirm.addEventListener("click", () => attempt(async () => {
  const { added, updated, change } = await send(previewed, false);
  form.reset();
  showOptions();
  toast(`Imported: ${added} added, ${updated} updated.`, { change });
}));
showOptions();
