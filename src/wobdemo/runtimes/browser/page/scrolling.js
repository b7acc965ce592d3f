// The wheel and the scrollbars. The browser's own scrolling follows real frames, so the same input
// could end in different places. Sizes match the scrollbars in page.css.

const scrolling = (() => {
  const BAR = 15;
  const MIN_THUMB = 16;
  const AXES = [
    { offset: "scrollTop", inner: "clientHeight", whole: "scrollHeight", overflow: "overflowY" },
    { offset: "scrollLeft", inner: "clientWidth", whole: "scrollWidth", overflow: "overflowX" },
  ];
  const announced = new WeakMap();
  let grip = null;

  function* scrollablesAt(x, y, axis) {
    let element = document.elementFromPoint(x, y);
    for (; element && element !== document.documentElement; element = element.parentElement) {
      const overflow = getComputedStyle(element)[axis.overflow];
      const allowed = /auto|scroll/.test(overflow) || element.matches("select[multiple], select[size]");
      if (allowed && element[axis.whole] > element[axis.inner]) yield element;
    }
  }

  function wheel(x, y, right, down) {
    const target = document.elementFromPoint(x, y);
    const init = { clientX: x, clientY: y, deltaX: right, deltaY: down, bubbles: true, cancelable: true };
    if (!target?.dispatchEvent(new WheelEvent("wheel", init))) return;
    const list = target.closest("select:open");
    if (list) return scrollOpenList(list, down);
    const axis = AXES[down ? 0 : 1];
    for (const element of scrollablesAt(x, y, axis)) {
      const before = element[axis.offset];
      element[axis.offset] += down || right;
      if (element[axis.offset] !== before) return;
    }
  }

  // An open list scrolls inside the browser's shadow tree, which only its options can reach.
  function scrollOpenList(select, down) {
    const options = down > 0 ? [...select.options] : [...select.options].reverse();
    const beyond = options.filter((option) => {
      const box = option.getBoundingClientRect();
      return down > 0 ? box.bottom > innerHeight : box.top < 0;
    });
    (beyond[2] ?? beyond.at(-1))?.scrollIntoView({ block: "nearest" });
  }

  // What a press at this point would do, if a scrollbar is there.
  function barAt(x, y) {
    for (const axis of AXES) {
      for (const element of scrollablesAt(x, y, axis)) {
        const box = element.getBoundingClientRect();
        const inX = x - box.left - element.clientLeft;
        const inY = y - box.top - element.clientTop;
        const vertical = axis === AXES[0];
        const along = vertical ? inY : inX;
        const across = vertical ? inX - element.clientWidth : inY - element.clientHeight;
        const resizer = getComputedStyle(element).resize !== "none";
        const bothBars = element[AXES[vertical ? 1 : 0].whole] > element[AXES[vertical ? 1 : 0].inner];
        const track = element[axis.inner] - (resizer && !bothBars ? BAR : 0);
        if (across < -0.5 || across >= BAR || along < 0 || along >= track) continue;

        const range = element[axis.whole] - element[axis.inner];
        const thumb = Math.max(MIN_THUMB, (track * element[axis.inner]) / element[axis.whole]);
        const travel = Math.max(1, track - thumb);
        const thumbStart = (travel * element[axis.offset]) / range;
        const from = element[axis.offset];
        if (along < thumbStart - 1 || along > thumbStart + thumb + 1) {
          return () => (element[axis.offset] += Math.sign(along - thumbStart) * element[axis.inner] * 0.875);
        }
        return () => {
          grip = (toX, toY) => (element[axis.offset] = from + ((vertical ? toY - y : toX - x) * range) / travel);
        };
      }
    }
    return null;
  }

  function press(x, y) {
    grip = null;
    barAt(x, y)?.();
  }

  // Scroll events too come with real frames, so ours take their place.
  addEventListener("scroll", (event) => event.isTrusted && event.stopImmediatePropagation(), true);

  function* moved() {
    if (scrollX || scrollY) scrollTo(0, 0); // Focusing something off the edge would shift the task.
    for (const element of document.body.querySelectorAll(":not(svg *, option)")) {
      const place = announced.get(element) ?? [0, 0];
      if (place[0] !== element.scrollLeft || place[1] !== element.scrollTop) yield [element, place];
    }
  }

  function announce() {
    for (const [element] of moved()) {
      announced.set(element, [element.scrollLeft, element.scrollTop]);
      element.dispatchEvent(new Event("scroll"));
    }
  }

  // While a button is held the browser scrolls a little at every real frame. That is undone before
  // it is painted, and dragging past an edge scrolls with each move instead.
  let pressed = null;

  function undoAutoscroll() {
    if (!pressed) return;
    for (const [element, place] of moved()) element.scrollTo(...place);
    realAnimationFrame(undoAutoscroll);
  }

  function scrollPastEdge({ clientX: x, clientY: y }) {
    const selecting = pressed?.matches("input, textarea, option") || !getSelection().isCollapsed;
    for (let element = selecting && pressed; element; element = element.parentElement) {
      if (!element.matches("input, select") && !/auto|scroll/.test(getComputedStyle(element).overflow)) continue;
      const box = element.getBoundingClientRect();
      const past = (at, from, to) => (at < from ? at - from : Math.max(0, at - to));
      return element.scrollBy(past(x, box.left, box.right), past(y, box.top, box.bottom));
    }
  }

  const trusted = (act) => (event) => event.isTrusted && act(event);
  const hold = (event) => {
    if (!pressed) realAnimationFrame(undoAutoscroll);
    pressed = event.target;
  };
  addEventListener("pointerdown", trusted(hold), true);
  addEventListener("pointermove", trusted(scrollPastEdge), true);
  addEventListener("pointerup", trusted(() => (pressed = null)), true);

  return { wheel, barAt, press, announce, drag: (x, y) => grip?.(x, y) };
})();
