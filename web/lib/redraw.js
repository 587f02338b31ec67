// The page is one function of its state. Whatever changes the state asks for a redraw, and lit-html touches only what
// differs, which is what keeps the scroll, the selection and half-typed text where they are.
let draw = () => {};
let due = false;

/** @param {() => void} drawPage */
export function drawWith(drawPage) {
  draw = drawPage;
  draw();
}

export function redraw() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    draw();
  });
}

/** For a caller that goes on to use what was drawn. */
export function redrawNow() {
  draw();
}
