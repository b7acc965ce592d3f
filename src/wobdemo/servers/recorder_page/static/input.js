// Turns the person's mouse and keyboard into VNC's pointer states and key events.

function forwardPointer(canvas, send) {
  const NOTCH_PIXELS = 100;
  let last = { x: -1, y: -1, buttons: 0 };

  function report(event, buttons) {
    const box = canvas.getBoundingClientRect();
    const x = Math.floor(((event.clientX - box.left) * canvas.width) / box.width);
    const y = Math.floor(((event.clientY - box.top) * canvas.height) / box.height);
    if (x === last.x && y === last.y && buttons === last.buttons) return;
    last = { x, y, buttons };
    send({ type: "pointer", ...last });
  }

  // Browsers number the right button 2 and the middle one 4; VNC has them the other way round.
  const heldIn = ({ buttons }) => (buttons & 1) | ((buttons & 2) << 1) | ((buttons & 4) >> 1);

  for (const type of ["pointermove", "pointerdown", "pointerup"]) {
    addEventListener(type, (event) => event.isPrimary && report(event, heldIn(event)));
  }
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());

  // A wheel gives a notch at a time and a trackpad many small steps, which add up to notches.
  const wheel = { x: 0, y: 0, at: -Infinity };
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey) return; // The person is zooming this page.
    event.preventDefault();
    const vertical = Math.abs(event.deltaY) >= Math.abs(event.deltaX);
    const unit = [1 / NOTCH_PIXELS, 1 / 3, 3][event.deltaMode];
    const step = (vertical ? event.deltaY : event.deltaX) * unit;
    const axis = vertical ? "y" : "x";
    const fresh = event.timeStamp - wheel.at > 200;
    wheel.at = event.timeStamp;
    if (fresh || Math.abs(step) >= 1) wheel[axis] = Math.sign(step) * Math.max(1, Math.round(Math.abs(step)));
    else wheel[axis] += step;
    for (; Math.abs(wheel[axis]) >= 1; wheel[axis] -= Math.sign(wheel[axis])) {
      const button = (vertical ? 8 : 32) << (wheel[axis] > 0 ? 1 : 0);
      report(event, heldIn(event) | button);
      report(event, heldIn(event));
    }
  }, { passive: false });

  const release = () => last.buttons && send({ type: "pointer", ...(last = { ...last, buttons: 0 }) });
  addEventListener("blur", release);
  addEventListener("pointercancel", release);
}

// `field` is a hidden text box, which holds the focus so that dead keys and input methods work.
function forwardKeyboard(field, isRunning, send) {
  const held = new Map();

  function release(code) {
    if (held.has(code)) send({ type: "key", key: held.get(code), down: false });
    held.delete(code);
  }

  function type(text) {
    for (const key of text ?? "") for (const down of [true, false]) send({ type: "key", key, down });
    field.value = "";
  }

  addEventListener("keydown", (event) => {
    if (event.isComposing || ["Dead", "Process", "Unidentified"].includes(event.key)) return;
    if (event.key === "AltGraph") return release("ControlLeft"); // Windows sends that with it.
    const chord = event.ctrlKey || event.metaKey;
    if (/^F\d+$/.test(event.key) || (chord && /^[-+=0r]$/i.test(event.key))) return; // Zoom, reload.
    if (isRunning()) event.preventDefault();
    if (held.get(event.code) !== event.key) release(event.code);
    held.set(event.code, event.key);
    send({ type: "key", key: event.key, down: true });
    // macOS reports no release for a key that was pressed with Cmd.
    if (event.metaKey && !["Meta", "Shift", "Alt", "Control"].includes(event.key)) release(event.code);
  });
  addEventListener("keyup", (event) => release(event.code));
  addEventListener("blur", () => [...held.keys()].forEach(release));
  field.addEventListener("compositionend", (event) => type(event.data));
  field.addEventListener("input", (event) => {
    if (event.inputType === "insertText" && !event.isComposing) type(isRunning() ? event.data : "");
  });
}
