const [words, tone, shown] = ["words", "tone", "shown"].map((id) => document.getElementById(id));
const textOf = (node) => (node.cells ? [...node.cells].map(textOf).join(" ") : node.textContent.toLowerCase());
const items = [...document.querySelectorAll("[data-tone]")].map((node) => ({ node, text: textOf(node) }));

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  for (const { node, text } of items) {
    node.hidden = !(node.dataset.tone.includes(tone.value) && wanted.every((word) => text.includes(word)));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("[data-tone]:not([hidden])");
  }
  shown.value = `${items.filter(({ node }) => !node.hidden).length} of ${items.length}`;
}

words.addEventListener("input", filter);
tone.addEventListener("input", filter);
filter();
