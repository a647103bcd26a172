// A file goes up twice: for the preview, and unchanged again once that has been read.

import { call, fieldsOf, toast } from "./forms.js";

const MOST_LISTED = 50;
const form = document.getElementById("import");
const preview = document.getElementById("preview");
const complaint = form.querySelector(".complaint");
const confirm = preview.querySelector("button");
let previewed;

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
    const lines = lists[list.dataset.list];
    const more = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
    list.replaceChildren(...[...lines.slice(0, MOST_LISTED), ...more].map(
      (textContent) => Object.assign(document.createElement("li"), { textContent }),
    ));
    list.parentElement.hidden = !lines.length;
  }
  preview.hidden = false;
  confirm.focus();
}

async function attempt(work) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  preview.hidden = true;
  complaint.textContent = "";
  await work().catch((error) => { complaint.textContent = error.message; });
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
