const [words, tone, shown] = ["words", "tone", "shown"].map((id) => document.getElementById(id));
const items = [...document.querySelectorAll("[data-tone]")].map((node) => ({ node, text: node.textContent.toLowerCase() }));

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isFiltered = wanted.length > 0 || tone.value !== "";
  for (const { node, text } of items) {
    node.hidden = !(node.dataset.tone.includes(tone.value) && wanted.every((word) => text.includes(word)));
  }
  for (const link of document.querySelectorAll(".index a")) {
    link.parentNode.hidden = document.querySelector(link.hash).hidden;
  }
  for (const group of document.querySelectorAll("section, details")) {
    group.hidden = isFiltered && !group.querySelector("[data-tone]:not([hidden])");
  }
  // A match must not stay folded away.
  for (const fold of document.querySelectorAll("details")) fold.open = isFiltered;
  shown.value = isFiltered ? `${items.filter(({ node }) => !node.hidden).length} of ${items.length}` : "";
}

words.addEventListener("input", filter);
tone.addEventListener("input", filter);
