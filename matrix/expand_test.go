package matrix

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/results"
)

func mustParse(t testing.TB, text string, options Options) *Matrix {
	t.Helper()
	m, err := Parse([]byte(text), "matrix.yaml", options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func labels(cells []Cell) []string {
	var all []string
	for _, cell := range cells {
		all = append(all, results.Value{Map: cell.Axes()}.String())
	}
	return all
}

func checkEqual[T any](t *testing.T, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestExpansion(t *testing.T) {
	for name, tc := range map[string]struct {
		matrix string
		want   []string
	}{
		"the last axis is fastest": {
			`{b: [1, 2], a: [x, y]}`,
			[]string{"{a: x, b: 1}", "{a: y, b: 1}", "{a: x, b: 2}", "{a: y, b: 2}"},
		},
		"values are text as typed": {
			`{v: [1.10, 1.1, 535.104.05, 010, on, 1e3, 0x1F, 2026-01-02, "null", "", ~]}`,
			[]string{"{v: 1.10}", "{v: 1.1}", "{v: 535.104.05}", "{v: 010}", "{v: on}", "{v: 1e3}", "{v: 0x1F}", "{v: 2026-01-02}", "{v: null}", `{v: ""}`, "{v: unset}"},
		},
		"blocks are joined, and a cell counts once": {
			`[{a: [1, 2]}, {b: 1}, {a: [2, 3]}]`,
			[]string{"{a: 1}", "{a: 2}", "{b: 1}", "{a: 3}"},
		},
		"exclude matches in part, and a list is any of": {
			`{a: [1, 2, 3], b: [x, y], exclude: [{a: [1, 3], b: x}, {a: 2}, {a: 2, b: y}]}`,
			[]string{"{a: 1, b: y}", "{a: 3, b: y}"},
		},
		"exclude looks into maps": {
			`{os: [{n: a, v: 1}, {n: a, v: 2}, {n: b, v: 1}, {n: c}], exclude: [{os: {v: 1}}, {os.n: c}]}`,
			[]string{"{os: {n: a, v: 2}}"},
		},
		"include extends rows, overwrites only what it added, or stands alone": {
			`{cc: [gcc, clang], os: [deb, rpm], include: [{opt: O1}, {opt: O2, os: deb}, {cc: gcc, lto: on}, {cc: icx}, {cc: icx, os: deb}]}`,
			[]string{
				"{cc: gcc, lto: on, opt: O2, os: deb}", "{cc: gcc, lto: on, opt: O1, os: rpm}",
				"{cc: clang, opt: O2, os: deb}", "{cc: clang, opt: O1, os: rpm}", "{cc: icx}", "{cc: icx, os: deb}",
			},
		},
		"include comes after exclude, wherever it is written": {
			`{include: [{a: 1, extra: x}], a: [1, 2], exclude: [{a: 1}]}`,
			[]string{"{a: 2}", "{a: 1, extra: x}"},
		},
		"includes alone are a list of rows": {
			`{include: [{a: 1}, {b: 2}]}`,
			[]string{"{a: 1}", "{b: 2}"},
		},
		"env varies together": {
			`{env: [{A: 1, B: 2}, {B: ""}, {}, {A: 9}], exclude: [{env.A: 9}]}`,
			[]string{"{env.A: 1, env.B: 2}", `{env.A: unset, env.B: ""}`, "{env.A: unset, env.B: unset}"},
		},
		"templates see later axes, includes and nulls": {
			`{a: "${{ matrix.b }}-${{matrix.c.d}}", env.X: "${{ matrix.b }}", b: [1, null], include: [{c: {d: "${{ '${{' }}"}}]}`,
			[]string{"{a: 1-${{, b: 1, c: {d: ${{}, env.X: 1}", "{a: -${{, b: unset, c: {d: ${{}, env.X: unset}"},
		},
		"a filled value is null, empty or a map as its source says": {
			`{a: [null, "", x], b: "${{ matrix.a }}", c: {d: "${{ matrix.a }}"}}`,
			[]string{"{a: unset, b: unset, c: {d: unset}}", `{a: "", b: "", c: {d: ""}}`, "{a: x, b: x, c: {d: x}}"},
		},
		"merged keys keep their place and give way": {
			`[&first {a: [1, 2], b: x}, {c: [p, q], <<: *first, b: y}]`,
			[]string{"{a: 1, b: x}", "{a: 2, b: x}", "{a: 1, b: y, c: p}", "{a: 2, b: y, c: p}", "{a: 1, b: y, c: q}", "{a: 2, b: y, c: q}"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkEqual(t, tc.want, labels(mustParse(t, "matrix: "+tc.matrix, Options{}).Cells))
		})
	}
}

func TestAxesKeepTheWrittenOrder(t *testing.T) {
	m := mustParse(t, `matrix: {b: [1, 2, 3], a: [x, y], c: "v${{ matrix.b }}", exclude: [{b: 1, a: x}, {b: 3}]}`, Options{})
	checkEqual(t, "[{b [1 2] []} {a [x y] []} {c [v1 v2] [b]}]", fmt.Sprint(m.Axes))
}

func TestExcluded(t *testing.T) {
	m := mustParse(t, `matrix: {a: [1, 2, 3], os: [{n: x}, {n: y}], exclude: [{a: [1, 3], os.n: y}, {a: 2}]}`, Options{})
	checkEqual(t, "[map[a:[1 3] os:[{n: y}]] map[a:[2]]]", fmt.Sprint(m.Excluded()))
}

// Users store these ids. Each was worked out apart from this code, as in
// printf '{1:a1:1}' | sha256sum
func TestCellIDsNeverChange(t *testing.T) {
	for matrix, want := range map[string]string{
		"version: 1":                           "44136fa355b3678a",
		"matrix: {a: 1}":                       "3902751d11bddee6",
		"matrix: {b: é, a: [null], env.X: ''}": "0e13179a0cc22925",
		"matrix: {os: {v: 12, n: debian}}":     "65c68bcab1bdfbd0",
	} {
		checkEqual(t, want, mustParse(t, matrix, Options{}).Cells[0].ID)
	}
}

func TestLookalikeCellsHaveDifferentIDs(t *testing.T) {
	blocks := []string{`{a: [null]}`, `{a: "~"}`, `{a: ""}`, `{a: {}}`, `{a: "{}"}`, `{a: {b: c}}`, `{a: x, b: y}`, `{a: "x1:b1:y"}`, `{ax: ""}`}
	checkEqual(t, len(blocks), len(mustParse(t, "matrix: ["+strings.Join(blocks, ", ")+"]", Options{}).Cells))
}

// product writes a matrix of the given number of axes and values.
func product(axes, values int) string {
	var names, numbers []string
	for i := range axes {
		names = append(names, fmt.Sprint("a", i))
	}
	for i := range values {
		numbers = append(numbers, fmt.Sprint(i))
	}
	list := ": [" + strings.Join(numbers, ", ") + "]\n"
	return "vars: [" + strings.Join(names, ", ") + "]\nmatrix:\n  " + strings.Join(names, list+"  ") + list
}

func TestExcludesCanTameAHugeProduct(t *testing.T) {
	text := product(30, 10) + "  exclude:\n" + numbered(29, "    - {a%[2]d: [1, 2, 3, 4, 5, 6, 7, 8, 9]}\n")
	checkEqual(t, 10, len(mustParse(t, text, Options{}).Cells))
}

func TestPairwiseKeepsWhatTheFileSinglesOut(t *testing.T) {
	m := mustParse(t, product(30, 3)+`
  exclude: [{a0: 0, a1: 0}]
  include:
    - {a0: 2, a1: 2, a2: 2, a3: 2, a4: 2, a5: 2, memory: 1G}
    - {a0: 0, a1: 0}
expect:
  - when: {a6: 1, a7: 1, a8: 1, a9: 1, a10: 1, a11: 1}
`, Options{Pairwise: true})
	// 8 of 9 pairs of the first two axes, times 3^28, and the row of its own.
	checkEqual(t, &results.Sample{Method: "pairwise", Of: "183014339639689"}, m.Sample)
	for what, has := range map[string]func(Cell) bool{
		"the extended row":   func(c Cell) bool { return c.Axes()["memory"].Text == "1G" },
		"the row of its own": func(c Cell) bool { return len(c.Axes()) == 2 },
		"the known failure":  func(c Cell) bool { return m.Plan(c).Expect != nil },
	} {
		if !slices.ContainsFunc(m.Cells, has) {
			t.Errorf("%s is missing", what)
		}
	}
	if len(m.Cells) > 30 || m.Warnings != nil {
		t.Errorf("%d cells, and warnings %v", len(m.Cells), m.Warnings)
	}
}

func TestPairwiseRefusesOnlyAWhenThatNoCellMeets(t *testing.T) {
	text := product(6, 3) + "  image: app:${{ matrix.a0 }}${{ matrix.a1 }}${{ matrix.a2 }}${{ matrix.a3 }}\n  exclude: {a0: 0, a1: 0}\n" +
		"probes: [copy, {name: tests, run: make, when: %s}]"
	for _, when := range []string{"{a0: 3}", "{a0: 0, a1: 0}", "{backend: hip}"} {
		_, err := Parse(fmt.Appendf(nil, text, when), "matrix.yaml", Options{Pairwise: true})
		checkError(t, err, "this probe never runs: no cell meets its when")
	}
	m := mustParse(t, fmt.Sprintf(text, `{image: "app:2222", a4: 2, a5: 2}`), Options{Pairwise: true})
	checkError(t, Problems(m.Warnings), "no cell of the sample meets its when")
}

func TestPairwiseThatLeavesNothingOutIsNoSample(t *testing.T) {
	for _, text := range []string{"version: 1", product(1, 3), product(2, 3), "matrix: {include: [{gpu: a}, {gpu: b}]}", "matrix: {gpu: [a, b], backend: hip, shm: 1G}"} {
		m := mustParse(t, text, Options{Pairwise: true})
		checkEqual(t, labels(mustParse(t, text, Options{}).Cells), labels(m.Cells))
		checkEqual(t, nil, m.Sample)
	}
}
