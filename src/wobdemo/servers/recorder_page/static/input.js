// Turns the person's mouse and keyboard into VNC's pointer states and key events.
// `send` takes a message and, if it is known, the time at which the person acted.

function forwardPointer(canvas, send) {
  const NOTCH_PIXELS = 100;
  let last = { x: -1, y: -1, buttons: 0 };
  let inWindow = null;

  function report({ clientX, clientY, timeStamp }, buttons) {
    inWindow = { clientX, clientY };
    const box = canvas.getBoundingClientRect();
    const x = Math.floor(((clientX - box.left) * canvas.width) / box.width);
    const y = Math.floor(((clientY - box.top) * canvas.height) / box.height);
    if (x === last.x && y === last.y && buttons === last.buttons) return;
    last = { x, y, buttons };
    send({ type: "pointer", ...last }, timeStamp);
  }

  function releaseButtons() {
    if (!last.buttons) return;
    last = { ...last, buttons: 0 };
    send({ type: "pointer", ...last });
  }

  // Browsers number the right button 2 and the middle one 4; VNC has them the other way round.
  const buttonsOf = ({ buttons }) => (buttons & 1) | ((buttons & 2) << 1) | ((buttons & 4) >> 1);

  for (const type of ["pointermove", "pointerdown", "pointerup"]) {
    addEventListener(type, (event) => event.isPrimary && report(event, buttonsOf(event)));
  }
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  addEventListener("blur", releaseButtons);
  addEventListener("pointercancel", releaseButtons);

  // A wheel gives a notch at a time. A trackpad gives many small steps, which add up to notches.
  const notches = { x: 0, y: 0 };
  let scrolledAt = -Infinity;
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey) return; // The person is zooming this page.
    event.preventDefault();
    const vertical = Math.abs(event.deltaY) >= Math.abs(event.deltaX);
    const axis = vertical ? "y" : "x";
    const notchesPerUnit = [1 / NOTCH_PIXELS, 1 / 3, 3][event.deltaMode]; // Pixels, lines, pages.
    const step = (vertical ? event.deltaY : event.deltaX) * notchesPerUnit;
    const isFirstStep = event.timeStamp - scrolledAt > 200;
    scrolledAt = event.timeStamp;
    if (isFirstStep || Math.abs(step) >= 1) {
      notches[axis] = Math.sign(step) * Math.max(1, Math.round(Math.abs(step)));
    } else {
      notches[axis] += step;
    }
    for (; Math.abs(notches[axis]) >= 1; notches[axis] -= Math.sign(notches[axis])) {
      const [backward, forward] = vertical ? [8, 16] : [32, 64];
      report(event, buttonsOf(event) | (notches[axis] > 0 ? forward : backward));
      report(event, buttonsOf(event));
    }
  }, { passive: false });

  return { reportPosition: () => inWindow && report(inWindow, last.buttons) };
}

// `field` is a text box that holds the focus, so that dead keys and input methods work. It is
// invisible except while text is being composed in it. The task gets only the finished text.
function forwardKeyboard(field, isRunning, send) {
  const INPUT_METHOD_KEY_CODE = 229;
  const held = new Map();

  function release(code) {
    if (held.has(code)) send({ type: "key", key: held.get(code), down: false });
    held.delete(code);
  }

  function type(text) {
    field.value = "";
    if (!isRunning()) return;
    for (const key of text ?? "") {
      for (const down of [true, false]) send({ type: "key", key, down });
    }
  }

  addEventListener("keydown", (event) => {
    // The key that begins a composition may carry its letter, and only its key code gives it away.
    if (event.isComposing || event.keyCode === INPUT_METHOD_KEY_CODE) return;
    if (["Dead", "Process", "Unidentified"].includes(event.key)) return;
    if (event.key === "AltGraph") return release("ControlLeft"); // Windows sends Ctrl with it.
    const chord = event.ctrlKey || event.metaKey;
    if (/^F\d+$/.test(event.key) || (chord && /^[-+=0r]$/i.test(event.key))) return; // Zoom, reload.
    if (isRunning()) event.preventDefault();
    if (held.get(event.code) !== event.key) release(event.code);
    held.set(event.code, event.key);
    send({ type: "key", key: event.key, down: true }, event.timeStamp);
    // macOS reports no release for a key that was pressed with Cmd.
    if (event.metaKey && !["Meta", "Shift", "Alt", "Control"].includes(event.key)) release(event.code);
  });
  addEventListener("keyup", (event) => release(event.code));
  addEventListener("blur", () => [...held.keys()].forEach(release));

  field.addEventListener("compositionstart", () => field.classList.add("composing"));
  field.addEventListener("compositionend", (event) => {
    field.classList.remove("composing");
    type(event.data);
  });
  field.addEventListener("input", (event) => {
    if (event.inputType === "insertText" && !event.isComposing) type(event.data);
  });

  // This runs before the press is forwarded, so that composed text goes to the field it was meant for.
  addEventListener("pointerdown", (event) => {
    if (field.classList.contains("composing")) {
      field.blur();
      field.focus({ preventScroll: true });
    }
    // The next composition appears just below the click, which is where the person is looking.
    const box = field.parentElement.getBoundingClientRect();
    const top = Math.min(event.clientY - box.top + 32, box.height - field.offsetHeight);
    field.style.top = `${Math.max(0, top)}px`;
  }, { capture: true });
}
