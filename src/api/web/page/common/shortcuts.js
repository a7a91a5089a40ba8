/** Lets "/" go to the search box, wherever there is one. */
export function listenForSearchKey() {
  document.addEventListener("keydown", (event) => {
    const search = document.querySelector("input[type=search]");
    const isTyping =
      event.target instanceof Element && event.target.matches("input, textarea, select");
    if (event.key !== "/" || isTyping || !(search instanceof HTMLInputElement)) return;
    event.preventDefault();
    search.focus();
  });
}
