// The chat page's composer, its list of commands and its side panel. htmx does the fetching.
const composer = document.querySelector(".composer");
const box = composer.elements.text;
const commands = document.getElementById("commands");
const panel = document.getElementById("panel");
const scroller = document.querySelector(".scroller");
let opener = null;

// The box is emptied as a message leaves, so that the next can be typed, and refilled if it did not arrive.
addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement !== composer) return;
  [ctx.typed, box.value] = [box.value, ""];
  ctx.echo = echo(ctx.typed);
  scroller.scrollTop = 0;
  listCommands();
});

// A message is shown while it is on its way, which is long if the models are still loading.
function echo(text) {
  const message = Object.assign(document.createElement("div"), { className: "message mine" });
  message.append(Object.assign(document.createElement("p"), { className: "bubble typed text", textContent: text }));
  return document.getElementById("sending").appendChild(message);
}

addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  const accepted = ctx.response?.status < 400;
  if (ctx.typed !== undefined) {
    ctx.echo.remove();
    if (!accepted) box.value = [ctx.typed, box.value].filter(Boolean).join("\n");
    keepDraft(box);
  }
  if (accepted && ctx.request.method === "POST" && ctx.sourceElement.closest("form")?.dataset.closes !== undefined) {
    dropDraft(ctx.sourceElement.closest("form"));
    closePanel();
  }
});

addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.target === panel) {
    opener = ctx.sourceElement.isConnected ? ctx.sourceElement : opener;
    restoreDrafts(panel);
    panel.querySelector("h2").focus();
  } else if (document.activeElement === document.body) {
    box.focus({ preventScroll: true });
  }
  const news = [...document.querySelectorAll("#thread [data-news]")].at(-1)?.textContent ?? "";
  const announcer = document.getElementById("announcer");
  if (announcer.textContent !== news) announcer.textContent = news;
});

function closePanel() {
  panel.replaceChildren();
  (opener?.isConnected ? opener : box).focus();
}

function listCommands() {
  const typed = box.value.toLowerCase();
  for (const button of commands.children) button.hidden = !button.value.startsWith(typed);
  commands.hidden = !typed.startsWith("/") || !commands.querySelector("button:not([hidden])");
}

function type(text) {
  box.value = text;
  box.focus();
  listCommands();
}

box.addEventListener("input", listCommands);

addEventListener("click", (event) => {
  if (event.target.closest("[data-close]")) closePanel();
  const command = event.target.closest("[data-types]");
  if (command) type(box.value && !box.value.startsWith("/") ? box.value : command.dataset.types);
});

addEventListener("keydown", (event) => {
  const listed = [...commands.querySelectorAll("button:not([hidden])")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && !commands.hidden && composer.contains(event.target)) {
    event.preventDefault();
    const at = listed.indexOf(event.target);
    listed.at(at < 0 ? Math.min(step, 0) : (at + step) % listed.length).focus();
  } else if (event.key === "Escape" && !commands.hidden) {
    commands.hidden = true;
    box.focus();
  } else if (event.key === "Escape" && panel.firstElementChild) {
    closePanel();
  }
});
