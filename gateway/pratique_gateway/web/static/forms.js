// Turns forms and buttons into calls to the API.

import { leave, refresh, shipDate } from "./live.js";
import { settle } from "./taps.js";

const byId = (id) => document.getElementById(id);
const split = (text, by) => text.split(by).map((part) => part.trim()).filter(Boolean);
const pairs = (text) => split(text, "\n").map((line) => {
  const at = line.indexOf("=");
  return at < 0 ? ["", line] : [line.slice(0, at).trim(), line.slice(at + 1).trim()];
});

// What a control's `data-as` makes of its text.
const READERS = {
  list: (text) => split(text, /[,;\n]/),
  percent: (text) => Number(text) / 100,
  hours: (text) => Math.round(Number(text) * 3600),
  pairs,
  table: (text) => Object.fromEntries(pairs(text)),
};

function textOf({ type, value, form, dataset }) {
  const time = dataset.timeIn && form.elements[dataset.timeIn].value;
  if (time) return `${value || shipDate()}T${time}`;
  return type === "password" ? value : value.trim();
}

// `a.b` nests, `a.$b` nests under what control `$b` holds, and `a[]` gathers. Blanks are left out,
// unless `data-blank` gives the JSON to send for them. A form with `data-seen` sends only what was
// edited, and what it showed before, so that it cannot overwrite what someone else has saved.
export function fieldsOf(form) {
  const { seen } = form.dataset;
  const fields = seen ? { values: {}, seen: JSON.parse(seen) } : {};
  for (const control of form.elements) {
    const { name, type, dataset } = control;
    const isTick = type === "checkbox" || type === "radio";
    if (!name || name.startsWith("$") || control.closest("[hidden]") || (isTick && !control.checked)) continue;
    if (seen && control.value === control.defaultValue) continue;
    const text = textOf(control);
    if (text === "" && !dataset.blank) continue;
    const value = text === "" ? JSON.parse(dataset.blank) : (READERS[dataset.as] ?? String)(text);
    const [outer, inner] = name.split(".");
    if (name.endsWith("[]")) {
      fields[name.slice(0, -2)] = [fields[name.slice(0, -2)] ?? [], value].flat();
    } else if (inner) {
      const key = inner.startsWith("$") ? form.elements[inner].value.trim() : inner;
      fields[outer] = { ...fields[outer], [key]: value };
    } else {
      fields[name] = value;
    }
  }
  return fields;
}

const SAME_REQUEST_MS = 2000;
let last = {};

// The gateway does a request once for each key. One that is sent again at once, or after its
// answer was lost, keeps its key.
function keyFor(request) {
  const isRepeat = last.request === request && !(performance.now() - last.answered > SAME_REQUEST_MS);
  if (!isRepeat) last = { request, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  return last.key;
}

export async function call(address, body, method = "POST") {
  const isFile = body instanceof File;
  const key = keyFor(JSON.stringify([address, body]));
  const response = await fetch(address, {
    method,
    body: isFile ? body : JSON.stringify(body),
    headers: {
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
      "X-CSRF-Token": document.body.dataset.csrf ?? "",
      "Idempotency-Key": key,
    },
  }).catch(() => {
    throw new Error("The gateway did not answer. Check whether this was recorded before you repeat it.");
  });
  if (last.key === key) last.answered = performance.now();
  const answer = await response.json().catch(() => ({}));
  if (response.status === 413) throw new Error("That is too large.");
  if (response.status === 409 && !isFile) {
    if (!(await confirmed(answer.error))) throw new Error("Nothing was changed.");
    return call(address, { ...body, confirmed: true }, method);
  }
  if (!response.ok) throw new Error(answer.error ?? `The gateway failed (${response.status}).`);
  return answer;
}

let toastTimer;

// With a `change`, it offers to undo that, or else to `redo` it.
export function toast(text, { change, redo, isError } = {}) {
  const box = byId("toast");
  box.querySelector("span").textContent = text;
  box.classList.toggle("error", Boolean(isError));
  const button = box.querySelector("button");
  Object.assign(button, { hidden: !change, textContent: redo ? "Redo" : "Undo", ariaKeyShortcuts: redo ? null : "u" });
  Object.assign(button.dataset, { do: redo ? "redo" : "undo", body: JSON.stringify({ change }) });
  settle([button]);
  box.classList.add("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.classList.remove("shown"), change || isError ? 15000 : 5000);
}

function confirmed(question) {
  const dialog = byId("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  settle([dialog]);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

// `data-do` names an action, or else is the address of a route.
async function act(source, fields) {
  const { do: action, method, confirm, done, then } = source.dataset;
  if (source.ariaBusy || (confirm && !(await confirmed(confirm)))) return;
  const complaint = source.querySelector(".complaint");
  source.ariaBusy = "true";
  try {
    const answer = await call(action.startsWith("/") ? action : `/api/actions/${action}`, fields, method);
    if (then) return leave(then, { tellOtherTabs: true });
    complaint?.replaceChildren();
    if ("keep" in source.dataset) for (const it of source.elements) it.defaultValue = it.value;
    else source.reset?.();
    source.querySelector("[autofocus]")?.focus({ preventScroll: true });
    const redo = action === "undo";
    toast(answer.change === null ? "That was so already." : answer.said?.join(" ") || done || "Done.", {
      change: redo ? fields.change : answer.can_be_undone && answer.change,
      redo,
    });
    refresh();
  } catch (error) {
    if (complaint) complaint.textContent = error.message;
    else toast(error.message, { isError: true });
  } finally {
    source.ariaBusy = null;
  }
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.do) return;
  event.preventDefault();
  act(event.target, fieldsOf(event.target));
});

document.addEventListener("input", ({ target: { form } }) => {
  for (const again of form?.querySelectorAll("[data-same-as]") ?? []) {
    again.setCustomValidity(again.value === form.elements[again.dataset.sameAs].value ? "" : "The two differ.");
  }
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-do]");
  if (button) act(button, JSON.parse(button.dataset.body ?? "{}"));
});
