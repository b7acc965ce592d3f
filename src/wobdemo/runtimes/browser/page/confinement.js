// Keeps the episode on its page, and blocks the pop-ups that a screenshot would not show.

const confinement = (() => {
  const prevent = (event) => event.preventDefault();
  let departure = null;

  // A frame may follow its links, since the episode goes on in the top window.
  function blockLeavingByClick(event) {
    const address = event.target.closest?.("a[href]")?.getAttribute("href");
    const commandKey = event.metaKey && navigator.platform.startsWith("Mac");
    const opensWindow = event.type === "auxclick" || event.ctrlKey || event.shiftKey || event.altKey || commandKey;
    const leaves = event.currentTarget === window && !/^(#|javascript:)/.test(address);
    if (address != null && (opensWindow || leaves)) prevent(event);
    if (event.target.matches?.("input[type=file], input[type=color]")) prevent(event);
  }

  // Date and time pickers open outside the page, and then get all the keys.
  function keepPickerShut(event) {
    const opens = event.key === " " || event.key === "F4" || (event.altKey && event.key === "ArrowDown");
    if (opens && /^(date|time|datetime-local|month|week)$/.test(event.target.type)) prevent(event);
  }

  // A script that leaves or reloads the page is stopped, and the runtime reports it.
  function blockLeavingByScript(event) {
    if (event.destination.sameDocument) return;
    prevent(event);
    if (event.downloadRequest !== null) return;
    departure ??= { url: event.destination.url, reload: event.navigationType === "reload", stack: new Error().stack };
  }

  function waitForNextPage(event, view) {
    const loadsPage = !event.destination.sameDocument && !/^(mailto|tel):/.test(event.destination.url);
    if (loadsPage && event.downloadRequest === null) loading.expectLoad(view.frameElement, event.signal);
  }

  addEventListener("submit", prevent, true);
  navigation.addEventListener("navigate", blockLeavingByScript);

  windows.onEach((view) => {
    view.addEventListener("contextmenu", prevent, true);
    view.addEventListener("dragstart", prevent, true); // A native drag swallows the pointer's events.
    view.addEventListener("click", blockLeavingByClick, true);
    view.addEventListener("auxclick", blockLeavingByClick, true);
    view.addEventListener("keydown", keepPickerShut, true);
    view.addEventListener("keypress", keepPickerShut, true);
    if (view !== window) view.navigation.addEventListener("navigate", (event) => waitForNextPage(event, view));

    view.alert = view.print = () => {};
    view.confirm = () => true;
    view.prompt = view.open = () => null;

    // A frame may scroll, but the task itself may not.
    const sheet = new view.CSSStyleSheet();
    sheet.replaceSync(view === window ? `html { overflow: hidden !important; } ${STYLE}` : STYLE);
    view.document.adoptedStyleSheets = [sheet];
  });

  return { departure: () => departure };
})();
