package dockerfile

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

var cases = map[string]string{
	"FROM debian:12\nRUN true": "debian:12",
	"\uFEFF# syntax=x\r\nfrom --platform=linux/amd64 \\\r\n # why\r\n a:1 as Build\r\nFROM build\r\nFROM scratch\r\n": "a:1",
	"ARG V=1\nARG OS=\"ubuntu\"\nARG BASE=cuda:${V}-$OS\nFROM $BASE":                                                  "cuda:given-ubuntu",
	"ARG U\nFROM a:${U:-2}${U:+x}-$TARGETARCH":                                                                        "a:2-arm64",
	"FROM a\nRUN --mount=type=bind,from=tools:3,target=/t ls --from=b":                                                "a tools:3",
	"FROM a:1$V":                             "a:1",
	"ARG W=1\nFROM a:$W\nARG W=2\nFROM b:$W": "a:1 b:1",
	"FROM a AS s\nFROM a\nCOPY --from=s x y\nCOPY --from=0 x y\nCOPY --chown=1 --from=tools:3 x y": "a tools:3",
	"FROM a\nRUN python <<'END'\nfrom os import path\nEND\nFROM b\nCOPY --from=0 x y":              "b a",
	"FROM a\nRUN echo $((1 <<N))\nFROM b":                                                          "a b",
	"# escape=`\nFROM `\n a\nCOPY x C:\\\nFROM b":                                                  "a b",
	"ARG CUDA=12.4.1\nFROM cuda:${CUDA%.*}-${CUDA//./}":                                            "cuda:12.4-1241",
	"FROM a AS one\nFROM b AS unused\nFROM c AS two\nFROM one\nCOPY --link --from=TWO x y":         "a c",
	"FROM a AS for-amd64\nFROM b AS for-arm64\nFROM for-$TARGETARCH":                               "b",
	"FROM a AS a\nCOPY --from=a x y\nCOPY --from=7 x y":                                            "a",
}

func read(t *testing.T, text string, options Options) Needs {
	t.Helper()
	needs, err := Read(text, options)
	if err != nil {
		t.Errorf("%q: %v", text, err)
	}
	return needs
}

func TestTarget(t *testing.T) {
	const text = "FROM a AS base\nFROM b AS docs\nFROM base AS wheel\nFROM c\nCOPY --from=wheel x y"
	if got := read(t, text, Options{Target: "wheel"}).Bases; !slices.Equal(got, []string{"a"}) {
		t.Errorf("the stage needs %q, want only a", got)
	}
	if _, err := Read(text, Options{Target: "whel"}); err == nil || !strings.Contains(err.Error(), "base, docs, wheel") {
		t.Errorf("got %v, want the names of the stages", err)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	for text, want := range map[string]string{"": "no instructions", "ARG A\nFROM a:${A": "line 2", "FROM a:${V:?unset}": "V: unset"} {
		if _, err := Read(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestBases(t *testing.T) {
	for text, want := range cases {
		if got := strings.Join(read(t, text, Options{Args: map[string]string{"V": "given"}, Arch: "arm64"}).Bases, " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWhatOnlyBuildKitReads(t *testing.T) {
	for text, want := range map[string]string{
		"FROM a\nrun --mount=type=cache,target=/c true\nCOPY --link a b":                                   "RUN --mount, COPY --link",
		"FROM a\nCOPY --chown=1 --chmod=755 a b":                                                           "COPY --chmod",
		"FROM a\nADD --checksum=x a b":                                                                     "ADD --checksum",
		"FROM a\r\nRUN <<-EOF\r\n\ttrue\r\n\tEOF":                                                          "a here-document",
		"FROM --platform=$BUILDPLATFORM a":                                                                 "$BUILDPLATFORM with no 'ARG BUILDPLATFORM' above it",
		"ARG BUILDPLATFORM\nFROM --platform=$BUILDPLATFORM a":                                              "",
		"# syntax=docker/dockerfile:1\nFROM a\nRUN ld --as-needed $((1 <<N))\nCOPY --from=0 --chown=1 a b": "",
	} {
		if got := strings.Join(read(t, text, Options{}).Features, ", "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestDeclaredPlatformArgumentsAreFilledIn(t *testing.T) {
	got := read(t, "ARG BUILDARCH=own\nFROM a\nARG TARGETARCH TARGETOS BUILDOS=own", Options{Args: map[string]string{"TARGETOS": "given"}, Arch: "arm64"}).Args
	if want := map[string]string{"TARGETARCH": "arm64", "TARGETOS": "given"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzBases(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if needs, _ := Read(text, Options{}); slices.Contains(needs.Bases, "") || slices.Contains(needs.Bases, "scratch") {
			t.Errorf("got %q", needs.Bases)
		}
	})
}
