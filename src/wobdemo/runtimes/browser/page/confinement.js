// Keeps the episode on its page, and clear of windows that no frame would show.

(() => {
  const prevent = (event) => event.preventDefault();
  addEventListener("contextmenu", prevent, true);
  addEventListener("dragstart", prevent, true); // A native drag swallows the pointer's events.
  addEventListener("submit", prevent, true);

  for (const type of ["click", "auxclick"]) {
    const stayHere = (event) => {
      const address = event.target.closest?.("a[href]")?.getAttribute("href");
      const elsewhere = type === "auxclick" || event.ctrlKey || event.shiftKey || event.altKey;
      if (address != null && (elsewhere || !/^(#|javascript:)/.test(address))) prevent(event);
      if (event.target.matches?.("input[type=file], input[type=color]")) prevent(event);
    };
    addEventListener(type, stayHere, true);
  }

  // Date and time pickers open outside the frame, and take the keys with them.
  const keepPickerShut = (event) => {
    const opens = event.key === " " || event.key === "F4" || (event.altKey && event.key === "ArrowDown");
    if (opens && /^(date|time|datetime-local|month|week)$/.test(event.target.type)) prevent(event);
  };
  addEventListener("keydown", keepPickerShut, true);
  addEventListener("keypress", keepPickerShut, true);

  window.alert = window.print = () => {};
  window.confirm = () => true;
  window.prompt = window.open = () => null;

  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  document.adoptedStyleSheets = [sheet];
})();
