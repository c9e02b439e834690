package connect_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
)

// dockerfileRecipe has a context with the files "kept" and "ignored".
func dockerfileRecipe(t *testing.T, text string) matrix.Recipe {
	dir := t.TempDir()
	testbed.Must(t, os.Chmod(put(t, dir, "kept", "kept\n"), 0o664))
	put(t, dir, "ignored", "")
	put(t, dir, ".gpumatrix/run", "")
	put(t, dir, ".dockerignore", "ignored\n")
	path := put(t, t.TempDir(), "Dockerfile", strings.ReplaceAll(text, "BASE", busyboxImage))
	return matrix.Recipe{Name: "app", Dockerfile: &matrix.Dockerfile{Path: path, Context: dir}}
}

func (b *imageBench) testBuildKit(t *testing.T) {
	if b.daemon == nil {
		b.wantRefusal(t, dockerfileRecipe(t, "FROM BASE"), "cannot build a Dockerfile")
		return
	}
	if b.kind == matrix.Docker {
		testbed.InstallBuildx(t, os.Getenv("DOCKER_CONFIG"))
		t.Setenv("BUILDX_BUILDER", "the-users-own")
	}
	staged := dockerfileRecipe(t, `FROM localhost/never-needed AS unused
FROM BASE AS wheel
ARG WORD
COPY . /context
RUN --mount=type=bind,source=kept,target=/mounted --mount=type=cache,target=/cache echo $WORD $(cat /mounted) >/made
FROM BASE AS other
RUN --mount=type=tmpfs,target=/t echo the other stage >/made
FROM BASE
RUN --mount=type=tmpfs,target=/t echo $((6 * 7))0; exit 7
`)
	if log := b.wantFailure(t, recipeRequest(staged), "exit"); !strings.Contains(log, "420") {
		t.Errorf("the log lacks the step's output:\n%s", log)
	}
	staged.Dockerfile.Target, staged.Dockerfile.Args = "wheel", map[string]string{"WORD": "a, b"}
	b.wantOutput(t, b.get(t, "", recipeRequest(staged)), "cat /made; ls -A /context; stat -c %a /context/kept", "a, b kept\nkept\n664\n")
	kept := filepath.Join(staged.Dockerfile.Context, "kept")
	before, err := os.Stat(kept)
	testbed.Must(t, err)
	put(t, staged.Dockerfile.Context, "kept", "edit\n")
	testbed.Must(t, os.Chtimes(kept, before.ModTime(), before.ModTime()))
	b.wantOutput(t, b.get(t, "", recipeRequest(staged)), "cat /made", "a, b edit\n")
	staged.Dockerfile.Target = "other"
	b.wantOutput(t, b.get(t, "", recipeRequest(staged)), "cat /made", "the other stage\n")

	heredoc := dockerfileRecipe(t, "FROM BASE\nRUN <<EOF\necho one >/made\necho two >>/made\nEOF\n")
	link := dockerfileRecipe(t, "FROM BASE\nCOPY --link kept /made\n")
	if b.old {
		b.wantRefusal(t, heredoc, "image app: Dockerfile: a here-document needs ")
		b.wantRefusal(t, link, "COPY --link needs ")
		return
	}
	b.wantOutput(t, b.get(t, "", recipeRequest(heredoc)), "cat /made", "one\ntwo\n")
	b.wantOutput(t, b.get(t, "", recipeRequest(link)), "cat /made", "kept\n")
}

// wantRefusal expects that a check and a build give the same reason.
func (b *imageBench) wantRefusal(t *testing.T, recipe matrix.Recipe, phrase string) {
	t.Helper()
	child := matrix.Recipe{From: busyboxImage, Copy: []matrix.FileCopy{{From: &recipe, Source: "/made", Target: "/made"}}}
	if err := images.NewResolver(b.store, images.Options{}).Check(t.Context(), &child); err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("the check gave %v, want an error with %q", err, phrase)
	}
	b.wantFailure(t, recipeRequest(recipe), phrase)
}

func (b *imageBench) testCopyFromRecipe(t *testing.T) {
	builder := matrix.Recipe{Name: "builder", From: busyboxImage, Run: []string{"mkdir -p '/opt/$dist'; cd /opt/*dist; echo built >a; ln -s a link"}}
	app := matrix.Recipe{From: busyboxImage, Copy: []matrix.FileCopy{
		{From: &builder, Source: "/opt/$dist", Target: "/dist"},
		{Source: put(t, t.TempDir(), "own", "own\n"), Target: "/dist/"},
		{From: &builder, Source: "/opt/$dist/a", Target: "/renamed"},
	}}
	const show = "cat /dist/link /dist/own /renamed; readlink /dist/link"
	b.wantOutput(t, b.get(t, "", recipeRequest(app)), show, "built\nown\nbuilt\na\n")
	unused, err := images.Unused(t.Context(), b.store, "", []matrix.Plan{{Recipe: &app}})
	testbed.Must(t, err)
	for _, image := range unused {
		if image.ID == b.get(t, "", recipeRequest(builder)).ID {
			t.Error("prune would remove the image that the files come from")
		}
	}
	builder.Run[0] = strings.Replace(builder.Run[0], "built", "again", 1)
	b.wantOutput(t, b.get(t, "", recipeRequest(app)), show, "again\nown\nagain\na\n")
	app.Copy[0].Source = "/nowhere"
	b.wantFailure(t, recipeRequest(app), "nowhere")
}

func (b *imageBench) testShortName(t *testing.T) {
	if b.kind != matrix.Podman {
		return // Only Podman completes names in a way of its own.
	}
	rootfs, err := os.Open(testbed.Tar(t, filepath.Dir(put(t, t.TempDir(), "file", ""))))
	testbed.Must(t, err)
	defer rootfs.Close()
	testbed.Must(t, b.store.Import(t.Context(), "localhost/mine:latest", rootfs))
	local, err := b.store.Inspect(t.Context(), "localhost/mine:latest")
	testbed.Must(t, err)
	named := func(name string) images.Request {
		return images.Request{Plan: matrix.Plan{Settings: matrix.Settings{Image: name}}}
	}
	if got := b.get(t, images.PullNever, named("mine")); got.ID != local.ID || got.Digest != local.Content {
		t.Errorf("got %+v, want %s", got, local.ID)
	}
	if _, err := b.resolve(t, images.PullNever, named("docker.io/library/mine")); err == nil {
		t.Error("a full name found an image of another name")
	}
}
