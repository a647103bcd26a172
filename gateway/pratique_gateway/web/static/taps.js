// A tap must land on what the finger aimed at, even if it is the second of a double tap.

export const DOUBLE_TAP_MS = 450;
const CONTROLS = "main :is(button, input[type=checkbox])";
const timers = new WeakMap();

// For a moment, taps pass over these. Keys still work.
export function settle(elements) {
  for (const element of elements) {
    element.classList.add("settling");
    clearTimeout(timers.get(element));
    timers.set(element, setTimeout(() => element.classList.remove("settling"), DOUBLE_TAP_MS));
  }
}

function placeOf(control) {
  const { x, y } = control.getBoundingClientRect();
  return [Math.round(x / 8), Math.round(y / 8), control.dataset.do, control.dataset.body ?? control.value].join();
}

// Whatever `rearrange` puts in a new place takes no tap until the eye has caught up.
export function guardMoves(rearrange) {
  const before = new Set([...document.querySelectorAll(CONTROLS)].map(placeOf));
  rearrange();
  settle([...document.querySelectorAll(CONTROLS)].filter((it) => !before.has(placeOf(it))));
}

// A dialog closes at its first tap, and would leave the second to whatever lies under it.
document.addEventListener("click", ({ target }) => {
  if (target.closest("dialog button")) settle([document.querySelector("main")]);
});
