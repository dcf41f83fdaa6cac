// Injected into our page, so that no time includes a round trip to the driver.

(() => {
  let onMessage = () => {};
  // A reply may equal the one before and change nothing on the page, so workers are overheard.
  window.Worker = class extends Worker {
    constructor(...given) {
      super(...given);
      this.addEventListener("message", () => onMessage());
    }
  };

  const text = (selector) => document.querySelector(selector)?.textContent ?? "";

  /** Resolves to the time at which an element's text matches. */
  const shown = (selector, pattern, patience) =>
    new Promise((resolve, reject) => {
      const check = () => {
        if (text("[role=alert]")) reject(new Error(text("[role=alert]")));
        if (pattern.test(text(selector))) resolve(performance.now());
      };
      const changes = { subtree: true, childList: true, characterData: true };
      new MutationObserver(check).observe(document, changes);
      setTimeout(() => reject(new Error(`${selector} never showed ${pattern}`)), patience * 1000);
      check();
    });

  window.stopwatch = {
    async firstStep(patience) {
      const ready = await shown("#device-report", /^Runs on/, patience);
      document.querySelector("main button.primary").click();
      const stepped = await shown("[role=status]", /step [1-9]/, patience);
      return [ready / 1000, (stepped - ready) / 1000];
    },

    reply: (context) =>
      new Promise((resolve) => {
        const began = performance.now();
        // The timeout lets the page show the reply first.
        onMessage = () => setTimeout(() => resolve(performance.now() - began));
        const input = document.querySelector("#context");
        input.value = context;
        input.dispatchEvent(new Event("input", { bubbles: true }));
      }),
  };
})();
