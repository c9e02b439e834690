package docker

import (
	"context"
	"errors"
	"regexp"

	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/images"
)

var pushedDigest = regexp.MustCompile(`digest: (sha256:[0-9a-f]{64})`)

// Push implements images.Pusher.
func (e *Engine) Push(ctx context.Context, id, ref string, login images.Login) (digest string, err error) {
	// Unlike a pull, a push must name a login, even an empty one.
	auth, err := encodeLogin(login)
	if err != nil {
		return "", err
	}
	if _, err := e.client.ImageTag(ctx, client.ImageTagOptions{Source: id, Target: ref}); err != nil {
		return "", e.explain(ctx, err)
	}
	// The tag would keep the image from being pruned.
	defer func() { _ = e.Remove(context.WithoutCancel(ctx), ref) }()
	stream, err := e.client.ImagePush(ctx, ref, client.ImagePushOptions{RegistryAuth: auth})
	if err != nil {
		return "", e.explain(ctx, err)
	}
	err = e.follow(ctx, stream, func(message jsonstream.Message) {
		if found := pushedDigest.FindStringSubmatch(message.Status); found != nil {
			digest = found[1]
		}
	})
	if err == nil && digest == "" {
		err = errors.New("the engine did not say what digest the image got")
	}
	return digest, err
}
