package connect_test

import (
	"os"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
)

func (b *imageBench) push(t *testing.T, tag, content string) (digest string) {
	dir := t.TempDir()
	put(t, dir, "content", content)
	return b.registry.Push(t, tag, testbed.Tar(t, dir))
}

func (b *imageBench) pushed(tag string) images.Request {
	return images.Request{Plan: matrix.Plan{Settings: matrix.Settings{Image: b.registry.Host + "/" + tag}}}
}

func (b *imageBench) wantDigest(t *testing.T, pull images.PullPolicy, request images.Request, want string) {
	t.Helper()
	if got := b.get(t, pull, request).Digest; got != want {
		t.Errorf("%s with --pull %s: got %s, want %s", request.Plan.Settings.Image, pull, got, want)
	}
}

func (b *imageBench) testRefusals(t *testing.T) {
	digest := b.push(t, "private:1.0", "secret")
	b.wantFailure(t, b.pushed("private:2.0"), "no such tag; the nearest are 1.0")
	t.Setenv("DOCKER_CONFIG", b.registry.Login(t, "wrong"))
	b.wantFailure(t, b.pushed("private:1.0"), "access denied with your login")

	config := t.TempDir()
	t.Setenv("DOCKER_CONFIG", config)
	put(t, config, "config.json", "{}")
	b.wantFailure(t, b.pushed("private:1.0"), "run 'docker login "+b.registry.Host+"'")
	put(t, config, "config.json", `{"credsStore": "gpumatrix-test"}`)
	b.wantFailure(t, b.pushed("private:1.0"), "docker-credential-gpumatrix-test")

	helper := "#!/bin/sh\ncat >/dev/null\n" + `echo '{"Username": "` + testbed.RegistryUser + `", "Secret": "` + testbed.RegistryPassword + `"}'`
	testbed.Must(t, os.Chmod(put(t, config, "docker-credential-gpumatrix-test", helper), 0o755))
	t.Setenv("PATH", os.Getenv("PATH")+":"+config)
	b.registry.Outage.Store(2)
	b.wantDigest(t, images.PullMissing, b.pushed("private:1.0"), digest)
}

func (b *imageBench) testMovedTag(t *testing.T) {
	request := b.pushed("moving:1")
	neverPulled := b.push(t, "moving:1", "zero")
	first := b.push(t, "moving:1", "one")
	b.wantDigest(t, images.PullMissing, request, first)
	second := b.push(t, "moving:1", "two")
	b.wantDigest(t, images.PullMissing, request, first)
	b.wantDigest(t, images.PullAlways, request, second)
	for _, request.Pin = range []string{first, neverPulled} {
		b.wantDigest(t, images.PullAlways, request, request.Pin)
	}
	request.Pin = first[:len(first)-8] + "00000000"
	b.wantFailure(t, request, "the registry no longer has it")
	b.wantDigest(t, images.PullNever, b.pushed("moving:1"), second)
}

func (b *imageBench) testShortForm(t *testing.T) {
	b.push(t, "cuda:12.4.0-base", "12.4.0")
	b.push(t, "cuda:12.5.0-base", "12.5.0")
	newest := b.push(t, "cuda:12.4.1-base", "12.4.1")
	b.wantDigest(t, images.PullMissing, b.pushed("cuda:12.4-base"), newest)
	b.registry.Requests.Store(0)
	b.wantDigest(t, images.PullMissing, b.pushed("cuda:12.4-base"), newest)
	if requests := b.registry.Requests.Load(); requests != 0 {
		t.Errorf("a second run made %d requests", requests)
	}
	// A tag that exists is never taken for a short form.
	exact := b.push(t, "cuda:12-base", "12")
	b.wantDigest(t, images.PullMissing, b.pushed("cuda:12-base"), exact)
}
