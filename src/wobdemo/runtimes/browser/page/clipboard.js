// A clipboard that belongs to the page. It starts empty, and never touches the machine's own.

(() => {
  let clipboard = "";

  function selectedText() {
    const field = document.activeElement;
    if (field?.type === "password") return "";
    if (typeof field?.selectionStart === "number" && field.selectionEnd > field.selectionStart) {
      return field.value.slice(field.selectionStart, field.selectionEnd);
    }
    return getSelection().toString();
  }

  const actions = {
    copy: () => (clipboard = selectedText() || clipboard),
    cut: () => selectedText() && actions.copy() && document.execCommand("delete"),
    paste: () => clipboard && document.execCommand("insertText", false, clipboard),
  };

  for (const [type, act] of Object.entries(actions)) {
    const replace = (event) => {
      if (!event.isTrusted) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      // The page hears of it with our data, and may still refuse it.
      const clipboardData = new DataTransfer();
      if (type === "paste") clipboardData.setData("text/plain", clipboard);
      const ours = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true });
      if (event.target.dispatchEvent(ours)) act();
    };
    addEventListener(type, replace, true);
  }
})();
