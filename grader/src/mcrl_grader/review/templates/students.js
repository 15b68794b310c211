// Only a page of rows stays in the document, so a class of thousands stays quick.
const PAGE = 50;
const collator = new Intl.Collator(undefined, { numeric: true });

// The rule of review/search.py.
function plain(text) {
  const letters = text.toLowerCase().replace(/[^ a-z0-9]/gu, (each) => PLAIN_LETTERS[each] ?? each);
  const words = letters.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").match(/[\p{L}\p{N}]+/gu);
  return ` ${(words ?? []).join(" ")} `;
}

function search(query, rows) {
  const phrase = plain(query);
  if (!phrase.trim()) return rows;
  const has = (ending) => (row) => {
    const rest = phrase.trim().split(" ").filter((word) => !row.who.includes(` ${word}${ending}`));
    return !rest.length || row.labels.includes(` ${rest.join(" ")}${ending}`);
  };
  const isExact = (row) => row.labels.includes(`|${phrase}|`) || row.who.includes(phrase);
  return [isExact, has(" "), has("")].map((test) => rows.filter(test)).find((found) => found.length) ?? [];
}

for (const section of document.querySelectorAll(".students")) {
  const [body, box, more, chosen] = ["tbody", "input", ".more", ".chosen"].map((part) => section.querySelector(part));
  const headings = [...section.querySelectorAll("th")];
  const rows = [...body.rows].map((element) => {
    const cells = [...element.cells].map((cell) => cell.textContent.trim());
    const labels = [cells[3], ...cells[4].split("; ")].map(plain).join("|");
    return { element, cells, who: plain(`${cells[0]} ${cells[1]}`), labels: `|${labels}|`, groups: element.dataset.groups.split(" ") };
  });
  const counts = [...section.parentElement.querySelectorAll("[data-group]")];
  // It is kept in the history's entry, so that Back returns to it.
  let view = history.state?.[section.id] ?? { query: "", group: "", column: 0, sign: 0, limit: PAGE };

  const show = (change) => {
    view = { ...view, limit: PAGE, ...change };
    const count = counts.find((link) => link.title === view.group);
    const found = search(view.query, rows).filter((row) => !count || row.groups.includes(count.dataset.group));
    const compare = headings[view.column].matches(".number") ? (a, b) => (a || -1) - (b || -1) : collator.compare;
    if (view.sign) found.sort((a, b) => view.sign * compare(a.cells[view.column], b.cells[view.column]));
    headings.forEach((heading, column) => {
      heading.ariaSort = column === view.column && view.sign ? (view.sign > 0 ? "ascending" : "descending") : null;
    });
    body.replaceChildren(...found.slice(0, view.limit).map((row) => row.element));
    section.querySelector("[role=status]").textContent = `Showing ${body.rows.length} of ${found.length}`;
    more.hidden = found.length <= view.limit;
    chosen.hidden = !count;
    chosen.textContent = `${view.group} ×`;
    box.value = view.query;
    history.replaceState({ ...history.state, [section.id]: view }, "");
  };

  box.hidden = false;
  box.addEventListener("input", () => show({ query: box.value }));
  more.addEventListener("click", () => show({ limit: view.limit * 4 }));
  chosen.addEventListener("click", () => show({ group: "" }));
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    show({ column, sign: column === view.column && view.sign > 0 ? -1 : 1 });
  }));
  counts.forEach((link) => link.addEventListener("click", (event) => {
    event.preventDefault();
    show({ query: "", group: link.title });
    section.scrollIntoView();
  }));
  show(view);
}
