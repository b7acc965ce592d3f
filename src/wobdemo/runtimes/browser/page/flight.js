// What the flight tasks need besides. Only they come over HTTP; every other page is a file.

if (location.protocol === "http:") {
  // The sites remember the last search.
  localStorage.clear();
  sessionStorage.clear();

  windows.onEach((view) => {
    // They fetch their lists of airports, which the episode must wait for.
    const send = view.XMLHttpRequest.prototype.send;
    view.XMLHttpRequest.prototype.send = function (...args) {
      send.apply(this, args);
      if (this.readyState === XMLHttpRequest.DONE) return;
      loading.expectRequest(new Promise((resolve) => this.addEventListener("loadend", resolve)));
    };

    // The browser would refuse too, but at a real time.
    view.navigator.geolocation.getCurrentPosition = (_, onError) => {
      if (onError) view.setTimeout(onError, 0, { code: 1, PERMISSION_DENIED: 1, message: "Denied" });
    };

    // A link to another site does nothing.
    const stayOnSite = (event) => {
      if (new URL(event.destination.url).origin !== location.origin) event.preventDefault();
    };
    view.navigation.addEventListener("navigate", stayOnSite);

    // The sites draw their own arrow on a list.
    view.document.adoptedStyleSheets[0].insertRule("select::picker-icon { display: none; }");
  });
}
