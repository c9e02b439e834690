// followAddress brings the page into line with its address: when it loads, after
// Back or Forward, and when a link is pasted.
function followAddress() {
  const missing = readAddress();
  byId("missing").textContent = missing.length ? `This link asks for ${missing.join(" and ")}, which this run does not have.` : "";
  if (viewKey() !== drawnView) {
    drawFields();
    drawView();
  }
  const check = linkedCheck();
  if (check) showPanel([check], byId("grid").hidden ? undefined : entryOf(check));
  else hidePanel();
  // The browser could not scroll to a footnote while its tab was hidden.
  document.querySelector("#support :target")?.scrollIntoView({ block: "nearest" });
}

for (const tab of tabs) tab.addEventListener("click", () => choose("tab", tab.dataset.tab));
searchField.addEventListener("input", () => choose("find", searchField.value));
byId("failures").addEventListener("click", () => choose("status", showsOnlyFailures() ? "" : FAILURES));
byId("clear").addEventListener("click", clearFilters);
addEventListener("keydown", (event) => event.key === "Escape" && !panel.hidden && closePanel());
addEventListener("hashchange", followAddress);
addEventListener("resize", fitToScreen);

// On a phone the results come first, and the reasons wait behind a tap.
if (panelCoversPage.matches) byId("why")?.removeAttribute("open");
byId("tabs").hidden = false;
drawFindings();
followAddress();
