// Turns forms and buttons into calls to the API.

import { leave, refresh } from "./live.js";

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

// `a.b` nests, `a.$b` nests under what control `$b` holds, and `a[]` gathers. Blanks are left out,
// unless `data-blank` gives the JSON to send for them.
export function fieldsOf(form) {
  const fields = {};
  for (const control of form.elements) {
    const { name, type, dataset } = control;
    const isTick = type === "checkbox" || type === "radio";
    if (!name || name.startsWith("$") || control.closest("[hidden]") || (isTick && !control.checked)) continue;
    const text = type === "password" ? control.value : control.value.trim();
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

export async function call(address, body, method = "POST") {
  const isFile = body instanceof File;
  const response = await fetch(address, {
    method,
    body: isFile ? body : JSON.stringify(body),
    headers: {
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
      "X-CSRF-Token": document.body.dataset.csrf ?? "",
    },
  }).catch(() => {
    throw new Error("The gateway did not answer. Check whether this was recorded before you repeat it.");
  });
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

export function toast(text, { change, isError } = {}) {
  const box = byId("toast");
  box.querySelector("span").textContent = text;
  box.classList.toggle("error", Boolean(isError));
  const undo = box.querySelector("button");
  undo.hidden = !change;
  undo.dataset.body = JSON.stringify({ change });
  box.classList.add("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.classList.remove("shown"), change || isError ? 15000 : 5000);
}

function confirmed(question) {
  const dialog = byId("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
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
    if (then) return leave(then);
    complaint?.replaceChildren();
    if (source.reset && !("keep" in source.dataset)) source.reset();
    source.querySelector("[autofocus]")?.focus({ preventScroll: true });
    toast(answer.change === null ? "That was so already." : answer.said?.join(" ") || done || "Done.", {
      change: answer.can_be_undone && answer.change,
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

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-do]");
  if (button) act(button, JSON.parse(button.dataset.body ?? "{}"));
});
