package render_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
	"github.com/gpumatrix/gpumatrix/results/render"
)

const (
	rowsShown = `document.querySelectorAll("#cells tbody tr").length`
	panelText = `document.getElementById("panel").innerText`
	focused   = `document.activeElement.getAttribute("aria-label")`
)

func TestPage(t *testing.T) {
	for name, start := range map[string]func(*testing.T) tab{"chromium": startChromium, "firefox": startFirefox} {
		t.Run(name, func(t *testing.T) { testPage(t, start(t)) })
	}
}

func testPage(t *testing.T, tab tab) {
	tests := map[string]func(*browser){
		"keyboard": byKeyboard, "pivot and filter": pivotAndFilter, "hostile text": hostileText,
		"ten thousand checks": tenThousandChecks, "odd runs": oddRuns, "observed values": observedValuesCount,
		"back": backClosesThePanel, "republishing": linksSurviveRepublishing, "phone": onAPhone, "names": namesStayBesideThePanel,
		"search": isMySetupSupported, "commands": commandsAndAdvice, "findings": findingsNameEveryCell, "tests": testsByCell,
	}
	// Only Chromium can be told which colour scheme its reader prefers.
	if _, ok := tab.(*chromium); ok {
		tests["light and dark"] = lightAndDark
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			b := &browser{t: t, tab: tab}
			if f, ok := tab.(*firefox); ok {
				f.newTab(t)
			}
			tab.resize(t, 1280, 900)
			test(b)
			b.quiet()
		})
	}
}

func byKeyboard(b *browser) {
	b.open("small.html", page.of(b.t, example.Small()), "")
	for tabs := 0; b.eval(focused) != "init: 1 pass"; tabs++ {
		if b.press("Tab"); tabs > 30 {
			b.t.Fatal("the Tab key does not reach the grid")
		}
	}
	b.press("ArrowDown", "End", "ArrowUp", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft")
	b.want(focused, "stream: 1 crash, 4 pass")
	b.press("Enter")
	b.want(`document.activeElement.id`, "panel")
	wantAll(b.t, b.eval(panelText), "crash SIGBUS in hipStreamDestroy", "crash-in-teardown", "starting all work verified",
		"gpumatrix run --only 3047ad4d9838c1d1 --probe=stream/at-exit", "gfx1031")
	link := b.eval(`location.hash`)
	b.eval(`void (window.stepped = new Promise((resolve) => addEventListener("hashchange", resolve)))`)
	b.press("Escape")
	b.eval(`stepped`)
	b.want(focused, "stream: 1 crash, 4 pass")
	b.want(`document.getElementById("panel").hidden`, "true")

	b.click(`[data-tab=findings]`)
	b.click(`[data-probe="stream/at-exit"] .link`)
	wantAll(b.t, b.eval(panelText), "running exit handlers")
	b.click(`[data-tab=support]`)
	wantAll(b.t, b.eval(`document.querySelector("main").innerText`), "workaround", "HSA_OVERRIDE_GFX_VERSION=10.3.0", "? untested")

	b.open("linked.html", page.of(b.t, example.Small()), link)
	wantAll(b.t, b.eval(panelText), "crash SIGBUS")
}

func pivotAndFilter(b *browser) {
	b.open("large.html", page.of(b.t, example.Large(5)), "")
	b.click(`[data-status=fail]`)
	b.want(rowsShown, "7")
	b.set("platform", "wsl")
	b.want(rowsShown, "3")
	b.set("platform", "all")
	b.set("Rows", "toolkit")
	b.set("Columns", "python")
	b.want(`[...document.querySelectorAll("#cells th")].map((th) => th.textContent)`, "toolkit,3.9,3.10,3.11,3.12,3.13,12.8.1")
	b.want(`document.querySelector("#cells td:last-child button").title`, "3.13: 7 fail, 3 known crash, 158 pass, 7 unsupported, 25 not run")

	b.click(`[data-status=fail]`)
	b.set("Rows", "cells")
	b.set("Search", "connection RESET")
	b.want(rowsShown, "1")
	b.set("Search", "no such words")
	b.want(`document.getElementById("shown").textContent`, "Nothing matches.")
}

func lightAndDark(b *browser) {
	b.open("small.html", page.of(b.t, example.Small()), "#status=crash")
	// The least contrast, by WCAG's formula, of any mark on its ground.
	const contrast = `(() => {
		const light = (colour) => colour.match(/\d+/g).slice(0, 3).map((c) => c / 255)
			.map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
			.reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
		const plain = ["good", "bad", "warning", "known", "aided", "quiet"].map((tone) => document.body.appendChild(chip({ tone }, "x")));
		return Math.min(...[...plain, document.querySelector(".other .chip")].map((node) => {
			const style = getComputedStyle(node);
			if (getComputedStyle(node.parentElement).opacity < 1) return 0;
			const ratio = light(style.color) / light(style.backgroundColor);
			return Math.max(ratio, 1 / ratio);
		})) >= 4.5;
	})()`
	for scheme, ground := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(13, 17, 23)"} {
		b.tab.(*chromium).setScheme(b.t, scheme)
		b.want(`getComputedStyle(document.body).backgroundColor`, ground)
		b.want(contrast, "true")
	}
}

func hostileText(b *browser) {
	b.open("hostile.html", page.of(b.t, example.Hostile()), "")
	const logs = `(() => {
		while (!document.getElementById("more").hidden) document.getElementById("more").click();
		return [...document.querySelectorAll("#cells td button")].filter((button) => button.textContent.includes("✗")).map((button) => {
			button.click();
			return document.querySelectorAll("img, svg, script").length + (document.getElementById("log")?.textContent ?? "");
		}).join("\n");
	})()`
	wantAll(b.t, b.eval(logs), "2"+example.Attacks[0], "2"+example.Attacks[1], "2"+example.Attacks[2])
}

// The page stays quick by drawing only what is near the screen.
func tenThousandChecks(b *browser) {
	for _, run := range []*results.Run{example.Large(10), example.Of(strings.Fields(strings.Repeat("a:pass ", 10_000))...)} {
		b.open("huge.html", page.of(b.t, run), "")
		first, _ := strconv.Atoi(b.eval(rowsShown))
		if first == 0 || first >= len(run.Cells) {
			b.t.Errorf("%d of %d rows are drawn at first", first, len(run.Cells))
		}
		b.want(`new Promise((resolve) => {
			new MutationObserver(() => resolve(true)).observe(grid.table.tBodies[0], { childList: true });
			grid.table.tBodies[0].lastChild.scrollIntoView();
		})`, "true")
		b.set("Search", run.Cells[len(run.Cells)-1].ID[:6])
		b.want(rowsShown+" >= 1", "true")
	}
}

func oddRuns(b *browser) {
	b.open("empty.html", page.of(b.t, &results.Run{}), "")
	wantAll(b.t, b.eval(`document.body.innerText`), "Incomplete: no check ran")
	b.quiet()
	b.open("grid.svg", format(render.SVG).of(b.t, example.Large(1)), "")
	b.want(`[...document.querySelectorAll("text")].every((text) => text.getBBox().x + text.getBBox().width < document.documentElement.width.baseVal.value)`, "true")
	b.open("narrowed.html", page.of(b.t, example.Of("g/a:pass g/b:skipped c:skipped")), "")
	b.want(`grid.table.textContent.replace(data.cells[0].short, " ")`, "cellg ✓\u20091")
	wantAll(b.t, b.eval(`document.body.innerText`), "Not selected, so untested: 2 checks")
	b.open("variants.html", page.of(b.t, twoGPUs(b.t, example.Of("a:fail"), example.Of("a:pass"))), "")
	b.want(`[...grid.table.tBodies[0].rows].map((row) => row.textContent.slice(6))`, "A100✗,RTX 4090✓")
}
