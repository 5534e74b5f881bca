// Every page works without this. It only stops a form being sent twice, and lets Enter send a message.
addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  if (event.target.method === "post") event.target.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (sends && event.target.matches(".composer textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});
