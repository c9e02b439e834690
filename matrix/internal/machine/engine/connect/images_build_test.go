package connect_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
)

func recipeRequest(recipe matrix.Recipe) images.Request {
	return images.Request{Plan: matrix.Plan{Recipe: &recipe}}
}

func (b *imageBench) testLayers(t *testing.T) {
	dir := t.TempDir()
	odd := put(t, dir, `a $b "c*'.txt`, "odd\n")
	put(t, dir, "folder/inner/file", "inner\n")
	testbed.Must(t, os.Symlink("inner/file", filepath.Join(dir, "folder", "link")))
	parent := matrix.Recipe{From: busyboxImage, Env: map[string]string{"FIRST": "one"}, Run: []string{"mkdir /real; ln -s /real /linked"}}
	child := matrix.Recipe{
		Parent: &parent,
		Copy: []matrix.FileCopy{
			{Source: odd, Target: "/into/"}, {Source: odd, Target: "/as/$named"}, {Source: filepath.Join(dir, "folder"), Target: "/linked"},
		},
		Env: map[string]string{"PATH": "/mine:$PATH", "ODD": `${FIRST} \$FIRST "q" 'q' \n`, "EMPTY": ""},
		Run: []string{"# a comment\ncat /real/link >/made", "echo $FIRST ${PATH%%:*} >>/made"},
	}
	b.wantOutput(t, b.get(t, "", recipeRequest(child)),
		`ls /into; cat '/as/$named' /made; readlink /real/link; printf '%s\n' "${PATH%%:*}" "$ODD" "${EMPTY-unset}"`,
		filepath.Base(odd)+"\nodd\ninner\none /mine\ninner/file\n/mine\n"+`one $FIRST "q" 'q' \n`+"\n\n")

	// With one stream, a step's complaint cannot land in the middle of another line.
	b.get(t, "", recipeRequest(matrix.Recipe{From: busyboxImage, Run: []string{"test /proc/$$/fd/1 -ef /proc/$$/fd/2"}}))
	log := b.wantFailure(t, recipeRequest(matrix.Recipe{From: busyboxImage, Run: []string{"echo $((6 * 7))0; nope; true"}}), "nope: not found")
	if !strings.Contains(log, "420") {
		t.Errorf("the log lacks the script's output:\n%s", log)
	}
	b.wantFailure(t, recipeRequest(matrix.Recipe{From: busyboxImage, Apt: []string{"hello"}}), "the base image has no apt-get")
}

func (b *imageBench) testConda(t *testing.T) {
	testbed.Need(t, "micromamba")
	image := b.get(t, "", recipeRequest(matrix.Recipe{From: busyboxImage, Conda: []string{"zlib", "pigz"}}))
	b.wantOutput(t, image, `command -v pigz; echo hi | pigz | pigz -d; grep ^prefix $CONDA_PREFIX/lib/pkgconfig/zlib.pc; echo ${LD_LIBRARY_PATH%%:*}`,
		"/opt/conda-forge/bin/pigz\nhi\nprefix=/opt/conda-forge\n/opt/conda-forge/lib\n")
}

func (b *imageBench) testDockerfile(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "kept", "")
	put(t, dir, "ignored", "")
	put(t, dir, ".dockerignore", "ignored\n")
	recipe := matrix.Recipe{
		Dockerfile: &matrix.Dockerfile{
			Path:    put(t, t.TempDir(), "Dockerfile", "ARG BASE\nFROM $BASE\nARG WORD TARGETOS\nCOPY . /context\nRUN echo $WORD $TARGETOS >/word\nUSER 1000:1001\n"),
			Context: dir,
			Args:    map[string]string{"BASE": b.registry.Host + "/base:1", "WORD": "given"},
		},
		// The base sets no PATH, so this one must extend the default.
		Env: map[string]string{"PATH": "/mine:$PATH"},
		Run: []string{"id -u >/builder"},
	}
	if b.daemon == nil {
		b.wantFailure(t, recipeRequest(recipe), "cannot build a Dockerfile")
		return
	}
	b.registry.Push(t, "base:1", testbed.BusyboxRootfs(t))
	b.wantOutput(t, b.get(t, "", recipeRequest(recipe)), "ls -A /context; cat /word /builder; id -u; id -g", "kept\ngiven linux\n0\n1000\n1001\n")
}

func (b *imageBench) testPrune(t *testing.T) {
	kept := recipeRequest(matrix.Recipe{From: busyboxImage, Env: map[string]string{"KEPT": "1"}})
	stale := recipeRequest(matrix.Recipe{From: busyboxImage, Env: map[string]string{"KEPT": "0"}})
	kept.Pin, stale.Pin = b.get(t, "", kept).Digest, b.get(t, "", stale).Digest
	unused, err := images.Unused(t.Context(), b.store, "", []matrix.Plan{kept.Plan})
	for _, image := range unused {
		err = errors.Join(err, b.store.Remove(t.Context(), image.Tags[0]))
	}
	testbed.Must(t, err)
	b.wantDigest(t, "", kept, kept.Pin)
	b.wantFailure(t, stale, "a rebuild would not be the same")
}
