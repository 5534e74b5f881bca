// Every page works without this. It sends forms without leaving the page unless they are accepted, keeps what
// has been typed until then, and lets Enter send a message.
const UNREACHABLE = "Dreamkin cannot be reached. What you typed is still here: start it, and send this again.";
const TYPED = "textarea, select, input:not([type=hidden], [type=password], [type=file])";

// A draft lasts as long as its tab.
const draftKey = (form) => `${form.getAttribute("action")} ${form.dataset.draft ?? ""}`;
const valueOf = (field) => (field.type === "checkbox" || field.type === "radio" ? field.checked : field.value);
const nameOf = (field) => (field.type === "radio" || field.type === "checkbox" ? `${field.name}=${field.value}` : field.name);

function keepDraft(field) {
  if (field.form?.dataset.draft === undefined || !field.matches(TYPED)) return;
  const draft = JSON.parse(sessionStorage.getItem(draftKey(field.form))) ?? {};
  sessionStorage.setItem(draftKey(field.form), JSON.stringify({ ...draft, [nameOf(field)]: valueOf(field) }));
}

function dropDraft(form) {
  sessionStorage.removeItem(draftKey(form));
}

function restoreDrafts(within) {
  for (const form of within.querySelectorAll("form[data-draft]")) {
    const draft = JSON.parse(sessionStorage.getItem(draftKey(form))) ?? {};
    const changed = [...form.querySelectorAll(TYPED)].filter((field) => (draft[nameOf(field)] ?? valueOf(field)) !== valueOf(field));
    for (const field of changed) {
      const kept = draft[nameOf(field)];
      field[typeof kept === "boolean" ? "checked" : "value"] = kept;
      reveal(field);
    }
    if (changed.length && !form.matches(".composer")) form.prepend(restoredNote(form));
  }
}

function restoredNote(form) {
  const note = Object.assign(document.createElement("p"), { className: "notice warm", textContent: "You have changes here that are not saved yet. " });
  const discard = Object.assign(document.createElement("button"), { type: "reset", className: "plain", textContent: "Discard them" });
  form.addEventListener("reset", () => (dropDraft(form), note.remove()), { once: true });
  note.append(discard);
  return note;
}

function reveal(field) {
  for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function clearFault(form) {
  form.querySelector("[data-fault]")?.remove();
  for (const field of form.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
}

// `page` is the server's refusal, if there is one.
function showFault(form, page = "") {
  const found = new DOMParser().parseFromString(page, "text/html").querySelector("[data-fault]");
  const note = Object.assign(document.createElement("p"), { className: "notice bad text", role: "alert", textContent: found?.textContent ?? UNREACHABLE });
  const named = (name) => form.querySelector(`[name="${CSS.escape(name)}"]`);
  clearFault(form);
  note.dataset.fault = found?.dataset.fault ?? "";
  for (const [name, value] of new URLSearchParams(found?.dataset.resend)) if (named(name)) named(name).value = value;
  const field = note.dataset.fault && named(note.dataset.fault);
  if (field && field.type !== "hidden" && !form.matches(".composer")) {
    reveal(field);
    (field.closest("label") ?? field).after(note);
    field.ariaInvalid = "true";
    field.focus();
  } else {
    form.prepend(note);
  }
  note.scrollIntoView({ block: "nearest" });
}

async function send(form, submitter) {
  const fields = new FormData(form, submitter);
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  form.ariaBusy = "true";
  clearFault(form);
  try {
    const answer = await fetch(action, { method: "POST", body, headers: { "HX-Request": "form" } });
    const next = answer.headers.get("HX-Redirect");
    if (next) return dropDraft(form), goTo(new URL(next, location));
    showFault(form, await answer.text());
  } catch {
    showFault(form);
  }
  form.ariaBusy = null;
}

// To go to a fragment of this same page would fetch nothing, and a reload keeps the place just as well.
function goTo(address) {
  const here = address.pathname + address.search === location.pathname + location.search;
  here && address.hash ? location.reload() : location.assign(address);
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || form.hasAttribute("hx-post")) return;
  if (form.hasAttribute("data-leaves") && !form.ariaBusy) return void (form.ariaBusy = "true");
  event.preventDefault();
  if (!form.ariaBusy) send(form, event.submitter);
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

addEventListener("input", (event) => keepDraft(event.target));

addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (sends && event.target.matches(".composer textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// What htmx sends is refused in the same way, and a refusal never replaces part of the page.
addEventListener("htmx:response:error", ({ detail: { ctx } }) => showFault(formOf(ctx), ctx.text));
addEventListener("htmx:error", ({ detail: { ctx } }) => ctx && showFault(formOf(ctx)));
addEventListener("htmx:before:request", ({ detail: { ctx } }) => ctx.request.method === "POST" && clearFault(formOf(ctx)));
const formOf = (ctx) => ctx.sourceElement.closest("form") ?? document.querySelector(".composer, main");

restoreDrafts(document);
