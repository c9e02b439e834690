package space

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func pairsOf(rows []Row) map[[4]int]bool {
	pairs := map[[4]int]bool{}
	for _, row := range rows {
		for a := range row {
			for b := range a + 1 {
				pairs[[4]int{a, row[a], b, row[b]}] = true
			}
		}
	}
	return pairs
}

func sample(t testing.TB, sizes []int, excluded, wanted []Pattern) (*Space, []Row) {
	t.Helper()
	s, err := New(sizes, excluded)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := s.Pairwise(wanted)
	if err != nil {
		t.Fatal(err)
	}
	return s, rows
}

var targets = []struct{ axes, values, most int }{{4, 3, 11}, {13, 3, 20}, {20, 10, 220}}

func TestPairwiseIsSmall(t *testing.T) {
	for _, tc := range targets {
		_, rows := sample(t, slices.Repeat([]int{tc.values}, tc.axes), nil, nil)
		all := tc.axes*(tc.axes-1)/2*tc.values*tc.values + tc.axes*tc.values
		if covered := len(pairsOf(rows)); len(rows) > tc.most || covered != all {
			t.Errorf("%+v: %d rows cover %d of %d pairs", tc, len(rows), covered, all)
		}
	}
}

// Shards on different machines must agree on the sample.
func TestPairwiseIsTheSameEverywhere(t *testing.T) {
	_, rows := sample(t, []int{3, 2, 3, 2}, nil, nil)
	if got, want := fmt.Sprint(rows), "[[0 0 0 1] [0 1 1 0] [0 1 2 0] [1 0 1 1] [1 0 2 1] [1 1 0 0] [2 0 0 0] [2 1 1 1] [2 1 2 0]]"; got != want {
		t.Errorf("got %s", got)
	}
}

func randomPattern(random *rand.Rand, sizes []int) Pattern {
	pattern := make(Pattern, len(sizes))
	for range 2 + random.IntN(2) {
		axis := random.IntN(len(sizes))
		if pattern[axis] == nil {
			pattern[axis] = make([]bool, sizes[axis])
		}
		pattern[axis][random.IntN(sizes[axis])] = true
	}
	return pattern
}

func bruteForce(sizes []int, excluded []Pattern) []Row {
	rows := []Row{{}}
	for _, size := range sizes {
		var longer []Row
		for _, row := range rows {
			for value := range size {
				longer = append(longer, append(slices.Clone(row), value))
			}
		}
		rows = longer
	}
	return slices.DeleteFunc(rows, func(row Row) bool {
		return slices.ContainsFunc(excluded, func(p Pattern) bool { return p.Matches(row) })
	})
}

func TestAgreesWithBruteForceUnderExclusions(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		sizes := make([]int, 1+random.IntN(6))
		for i := range sizes {
			sizes[i] = 1 + random.IntN(4)
		}
		excluded := make([]Pattern, random.IntN(8))
		for i := range excluded {
			excluded[i] = randomPattern(random, sizes)
		}
		wanted := randomPattern(random, sizes)
		want := bruteForce(sizes, excluded)
		s, rows := sample(t, sizes, excluded, []Pattern{wanted})

		var listed []Row
		for row := range s.Rows() {
			listed = append(listed, slices.Clone(row))
		}
		if !slices.EqualFunc(listed, want, slices.Equal) || s.Count().Int64() != int64(len(want)) {
			t.Fatalf("seed %d: counted %v and listed %v, want %v", seed, s.Count(), listed, want)
		}
		for i, row := range rows {
			if _, allowed := slices.BinarySearchFunc(want, row, slices.Compare); !allowed || i > 0 && slices.Compare(rows[i-1], row) >= 0 {
				t.Fatalf("seed %d: %v is excluded, repeated or out of order", seed, row)
			}
		}
		if got, all := len(pairsOf(rows)), len(pairsOf(want)); got != all {
			t.Errorf("seed %d: the sample covers %d of %d pairs", seed, got, all)
		}
		if slices.ContainsFunc(rows, wanted.Matches) != slices.ContainsFunc(want, wanted.Matches) {
			t.Errorf("seed %d: the sample lacks the wanted row", seed)
		}
	}
}

func BenchmarkPairwise(b *testing.B) {
	for _, tc := range targets {
		b.Run(fmt.Sprintf("%dx%d", tc.axes, tc.values), func(b *testing.B) {
			var rows []Row
			for b.Loop() {
				_, rows = sample(b, slices.Repeat([]int{tc.values}, tc.axes), nil, nil)
			}
			b.ReportMetric(float64(len(rows)), "rows")
		})
	}
}
