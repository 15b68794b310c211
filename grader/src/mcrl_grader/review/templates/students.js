// Only a page of rows is in the document at a time, so a class of thousands stays quick.
const PAGE = 50;
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const collator = new Intl.Collator(undefined, { numeric: true });

for (const section of document.querySelectorAll(".students")) {
  const body = section.querySelector("tbody");
  const search = section.querySelector("input");
  const more = section.querySelector(".more");
  const headings = [...section.querySelectorAll("th")];
  const rows = [...section.querySelector("template").content.children].map((element) => {
    const cells = [...element.cells].map((cell) => cell.textContent);
    return { element, cells, text: fold(cells.join(" ")) };
  });

  const show = (limit) => {
    const words = fold(search.value).split(/\s+/);
    const found = rows.filter((row) => words.every((word) => row.text.includes(word)));
    body.replaceChildren(...found.slice(0, limit).map((row) => row.element));
    section.querySelector("[role=status]").textContent = `Showing ${body.rows.length} of ${found.length}`;
    more.hidden = found.length <= limit;
  };

  search.addEventListener("input", () => show(PAGE));
  more.addEventListener("click", () => show(body.rows.length * 4));
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    const compare = heading.matches(".number") ? (a, b) => (a || -1) - (b || -1) : collator.compare;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    show(PAGE);
  }));
  show(PAGE);
}
