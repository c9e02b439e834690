package render_test

import (
	"fmt"
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
)

const (
	panelHidden = `document.getElementById("panel").hidden`
	mainText    = `document.querySelector("main").innerText`
	answerText  = `document.getElementById("answer").innerText`
)

// demoLike has cells that ran with no declared platform, and cells with one that never ran.
func demoLike(debians ...string) *results.Run {
	var cells []results.Cell
	for _, debian := range debians {
		for _, size := range []string{"unset", "2"} {
			launch := map[string]string{"unset": "pass", "2": "crash"}[size]
			cell := example.Cell("backend=opencl debian="+debian+" env.POCL_MAX_WORK_GROUP_SIZE="+size,
				"init:pass copy/a:pass stream/a:pass gc/a:pass abi/a:pass lib/a:pass kernel/launch:"+launch)
			cell.Facts = results.Facts{Platform: "linux", OS: "Debian GNU/Linux " + debian, Backend: "opencl"}
			cell.Checks[0].Output = "built on Debian 11, with 13 warnings"
			cell.Checks[6].Cause = map[string]string{"crash": "crash"}[launch]
			cells = append(cells, cell)
		}
	}
	for _, axes := range []string{"backend=cuda platform=linux", "backend=cuda platform=wsl", "backend=hip"} {
		cell := example.Cell(axes, "init:not-run kernel/launch:not-run")
		cell.Optional = true
		cells = append(cells, cell)
	}
	return example.Run("backend debian", cells...)
}

func observedValuesCount(b *browser) {
	b.open("demo.html", page.of(b.t, demoLike("12", "13")), "")
	b.set("platform", "linux")
	b.want(rowsShown, "5")
	b.want(`document.querySelector("[data-status='not run'] small").textContent`, "2")
	b.click("#failures")
	b.want(rowsShown, "2")
	b.click("#clear")
	b.want(rowsShown, "7")
	b.want(`document.querySelector("[name='is.platform']").value + location.hash`, "")
	b.set("Rows", "platform")
	b.want(`[...document.querySelectorAll("#cells tbody tr")].find((row) => row.firstChild.textContent === "linux").cells[1].firstChild.title`,
		"init: 4 pass, 1 not run")
}

func backClosesThePanel(b *browser) {
	b.open("demo.html", page.of(b.t, demoLike("12")), "")
	b.click(`#cells td button`)
	link := b.eval(`location.hash`)
	b.move(`history.back()`)
	b.want(panelHidden+` + " " + `+focused, "true init: 1 pass")
	b.move(fmt.Sprintf(`location.hash = %q`, link))
	b.want(panelHidden, "false")
	b.move(`history.back()`)
	b.want(panelHidden, "true")

	// Closing takes back the step that opening made.
	b.click(`#cells td button`)
	b.move(`document.querySelector("#panel .close").click()`)
	b.want(panelHidden+` + location.hash`, "true")
}

func linksSurviveRepublishing(b *browser) {
	before := demoLike("12", "13")
	b.open("first.html", page.of(b.t, before), "")
	b.set("debian", "13")
	b.click(`[title="kernel: 1 crash"]`)
	link := b.eval(`location.hash`)

	b.open("more.html", page.of(b.t, demoLike("11", "12", "13")), link)
	wantAll(b.t, b.eval(panelText), "kernel/launch: crash", "debian=13")
	b.want(rowsShown, "2")

	b.open("fewer.html", page.of(b.t, demoLike("11", "12")), link)
	b.want(panelHidden, "true")
	wantAll(b.t, b.eval(mainText), "a cell with debian=13", before.Cells[3].ID+"/kernel/launch, which this run does not have")

	b.open("old.html", page.of(b.t, before), "#axis1=2&rows=axis2&check=3.6")
	wantAll(b.t, b.eval(panelText), "kernel/launch: crash", "debian=13")
	b.want(`[...document.querySelectorAll("#cells tbody th")].map((th) => th.textContent)`, "unset,2")
}

// visible is a function that reports whether the middle of an element is what the screen shows there.
const visible = `((node) => {
	const box = node.getBoundingClientRect();
	return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
})`

func onAPhone(b *browser) {
	b.tab.resize(b.t, 390, 800)
	b.open("demo.html", page.of(b.t, demoLike("12", "13")), "")
	b.want(`[...document.querySelector("#cells tbody tr").querySelectorAll("th:first-child, td:first-of-type")].map(`+visible+`)`, "true,true")
	b.want(`document.documentElement.scrollWidth <= innerWidth`, "true")
	wantAll(b.t, b.eval(mainText), "Scroll sideways")

	b.click(`[title="kernel: 1 crash"]`)
	for range 12 {
		b.press("Tab")
		b.want(`document.activeElement.closest("main")`, "null")
	}
	b.move(`document.querySelector("#panel .close").click()`)
	b.want(focused, "kernel: 1 crash")
	b.want(`[document.activeElement, document.activeElement.closest("tr").firstChild].map(`+visible+`)`, "true,true")

	b.click(`[data-tab=support]`)
	b.want(`[...document.querySelectorAll("#support td .chip")].every((chip) => chip.getBoundingClientRect().right <= innerWidth)`, "true")
}

func namesStayBesideThePanel(b *browser) {
	b.open("large.html", page.of(b.t, example.Large(2)), "")
	b.click(`#cells tbody tr td:last-child button`)
	b.want(`[...document.querySelector("#cells tbody tr").querySelectorAll("th:first-child, td:last-child")].map(`+visible+`)`, "true,true")
}

func isMySetupSupported(b *browser) {
	b.open("demo.html", page.of(b.t, demoLike("12", "13")), "")
	for query, rows := range map[string]string{
		"Debian 13": "2", "debian13": "2", "Debian 13, OpenCL": "2", "opencl debian 12": "2", "linux": "5", "Debian 1": "0", "Debian 11": "0", "13 warnings": "2",
	} {
		b.set("Search", query)
		if got := b.eval(rowsShown); got != rows {
			b.t.Errorf("%q finds %s rows, want %s", query, got, rows)
		}
	}
	b.set("Search", "Debian 13, OpenCL")
	wantAll(b.t, b.eval(answerText), "passes as it is", "fails POCL_MAX_WORK_GROUP_SIZE=2")
	b.set("Search", "wsl")
	wantAll(b.t, b.eval(answerText), "untested backend=cuda platform=wsl")
	b.set("Search", "Debian 11")
	wantAll(b.t, b.eval(answerText), "No cell has this setup")
}

func commandsAndAdvice(b *browser) {
	run := demoLike("12")
	run.File = "ci/gpu tests.yaml"
	run.Cells[1].Checks[6].Artifacts = []string{"logs/a/launch.artifacts/tmp/core #1", "../outside", "//elsewhere/file"}
	b.open("demo.html", page.of(b.t, run), "")
	b.click(`[title="kernel: 1 crash"]`)
	wantAll(b.t, b.eval(panelText), "gpumatrix shell '--file=ci/gpu tests.yaml' "+run.Cells[1].ID)
	b.want(`document.querySelector("#panel dd code").textContent + document.querySelector("#panel dl").textContent.includes("\x60")`, "gpumatrix bisectfalse")
	b.want(`document.querySelector("#findings .advice code").textContent`, "gpumatrix bisect")
	b.want(`[...document.querySelectorAll("#panel a")].map((a) => a.getAttribute("href"))`, "./logs/a/launch.artifacts/tmp/core%20%231")
}

func findingsNameEveryCell(b *browser) {
	b.open("many.html", page.of(b.t, example.Of(slices.Repeat([]string{"a:fail b:not-run"}, 400)...)), "#tab=findings")
	b.click(`#findings article li:last-child button`)
	b.want(`document.querySelectorAll("#findings article .link").length`, "400")
	b.click(`#findings > ul .link`)
	b.want(panelHidden, "false")

	b.open("incomplete.html", page.of(b.t, example.Of("a:pass", "a:not-run")), "#tab=findings")
	b.want(`document.querySelector("#findings p").textContent.slice(0, 24)`, "The run is not complete.")
	b.open("demo.html", page.of(b.t, demoLike("12")), "")
	wantAll(b.t, b.eval(mainText), "Never tested: backend cuda, hip; platform wsl.")
}

func testsByCell(b *browser) {
	run := example.Of("suite:fail", "suite:fail", "suite:not-run")
	var same []string
	for i := range 20_000 {
		same = append(same, fmt.Sprint("all::test_", i))
	}
	broken := results.Case{ID: "b::test_broken", Message: "always"}
	run.Cells[0].Checks[0].SetCases(results.Cases{Passed: append([]string{"z::test_differs", "y::test_gone"}, same...), Failed: []results.Case{broken}})
	run.Cells[1].Checks[0].SetCases(results.Cases{Passed: same, Failed: []results.Case{broken, {ID: "z::test_differs", Message: "<b>1 != 2</b>"}}})
	b.open("tests.html", page.of(b.t, run), "#tab=tests")
	const rows = `[...document.querySelectorAll("#cases tbody tr")]`
	b.want(rows+`.slice(0, 4).map((row) => row.textContent)`, "z::test_differs✓✗,y::test_gone✓,b::test_broken✗✗,all::test_0✓✓")
	b.want(rows+`.length < 2000`, "true")
	b.click(`#cases td:last-child button`)
	wantAll(b.t, b.eval(panelText), "z::test_differs", "<b>1 != 2</b>")
	b.click("#failures")
	b.want(rows+`.length`, "2")
	b.set("Search", "test_broken")
	b.want(rows+`.length`, "1")
}
