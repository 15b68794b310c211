// Every page works without this. It adds the keys, and keeps what was typed if saving fails.
const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
let isBusy = false;

function prepare() {
  for (const section of findAll("[data-remember]")) {
    const kept = sessionStorage.getItem(section.dataset.remember);
    if (kept) section.open = kept === "open";
  }
  for (const control of findAll("[data-key]")) control.ariaKeyShortcuts = control.dataset.key;
  showTotal();
}

function showTotal() {
  const form = find("#mark");
  if (!form) return;
  const typed = form.elements.points.value.trim();
  const [top, bottom = 1] = typed.replace(",", ".").split("/");
  const chosen = findAll("[name=item]:checked");
  const sum = chosen.reduce((total, box) => total + Number(box.dataset.points), top / bottom);
  const total = Math.min(Math.max(sum, 0), form.dataset.outOf);
  find("#total").value = (typed || chosen.length) && !Number.isNaN(total) ? Number(total.toFixed(2)) : "–";
}

function complain(message) {
  find("#problem").textContent = message;
  find("#problem").hidden = false;
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const target = form.getAttribute("action") ?? location.href;
  let response, text;
  try {
    response = await fetch(target, { method: "POST", body });
    text = await response.text();
  } catch {
    return complain("This may not be saved, because the site did not answer. Once it runs again, save again.");
  }
  if (!response.headers.get("Content-Type")?.includes("html")) return complain(text);
  const page = new DOMParser().parseFromString(text, "text/html");
  if (page.querySelector("#refusal")) return complain(page.querySelector("#refusal").textContent);
  const isElsewhere = response.url !== location.href;
  if (isElsewhere) history.pushState(null, "", response.url);
  document.title = page.title;
  document.body.replaceWith(page.body);
  prepare();
  find("main").focus({ preventScroll: true });
  if (isElsewhere) scrollTo(0, 0);
}

function useComment(radio) {
  const box = find("[name=comment]");
  if (!box.value.includes(radio.value)) box.value = `${box.value}\n${radio.value}`.trim();
  radio.checked = false;
}

function press(key) {
  const reuse = find(".reuse");
  if (reuse?.classList.contains("choosing")) {
    reuse.classList.remove("choosing");
    findAll("[name=reuse]")[key - 1]?.click();
    if (key !== "Enter") return true;
  }
  if (key === "v" && reuse) {
    reuse.open = true;
    reuse.classList.add("choosing");
    return true;
  }
  const leftOut = findAll("[data-all-but]").find((box) => box.dataset.allBut === key);
  if (leftOut) {
    for (const box of findAll("[name=item]")) box.checked = box !== leftOut && box.dataset.points > 0;
    showTotal();
    return true;
  }
  const control = findAll("[data-key]").find((each) => each.dataset.key.split(" ").includes(key));
  if (control?.matches("a, button, [type=checkbox]")) {
    control.click();
  } else if (control) {
    control.closest("details")?.setAttribute("open", "");
    control.focus();
    if (control.matches("input")) control.select();
  }
  return Boolean(control);
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  // By place for digits, which need Shift on some keyboards.
  const key = event.code.match(/^Digit(\d)$/) && !event.shiftKey ? event.code.at(-1) : event.key;
  if (event.altKey || event.isComposing) return;
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
    if (key === "Escape") find("main").focus({ preventScroll: true });
    if (key === "Enter" && event.repeat) event.preventDefault();
    if (key === "Enter" && !event.shiftKey && !event.repeat && target.matches("#mark textarea")) {
      event.preventDefault();
      target.form.requestSubmit();
    }
  } else if (!event.ctrlKey && !event.metaKey && !(key === "Enter" && target.matches("a, button, summary"))) {
    // A key that is held, or pressed too soon, must not mark an answer that nobody has read.
    if (isBusy || event.repeat) {
      if (key === "Enter") event.preventDefault();
    } else if (press(key.length === 1 ? key.toLowerCase() : key)) {
      event.preventDefault();
    }
  }
});

document.addEventListener("submit", async (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (isBusy) return;
  isBusy = true;
  try {
    await send(event.target, event.submitter);
  } finally {
    isBusy = false;
  }
});

document.addEventListener("input", (event) => {
  if (event.target.name === "reuse") useComment(event.target);
  showTotal();
});
document.addEventListener("toggle", ({ target }) => {
  if (target.dataset.remember) sessionStorage.setItem(target.dataset.remember, target.open ? "open" : "shut");
}, true);
addEventListener("popstate", () => location.reload());
document.documentElement.classList.add("scripted");
prepare();
