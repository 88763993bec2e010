// A chat window for any site: <script src="https://chat.example.com/widget.js" defer></script>
// data-title, data-placeholder, data-colour and data-theme change its heading, its prompt and its colours.
(() => {
  const { src, dataset } = document.currentScript;
  import(new URL("static/widget/main.js", src))
    .then((widget) => widget.mount(dataset))
    .catch((error) => console.error(`slotwise: the server is down, or lacks --allow-origin ${location.origin}.`, error));
})();
