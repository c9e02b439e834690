package docker

import (
	"context"
	"fmt"
	"time"

	"github.com/docker/go-units"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/images"
)

// Pull implements images.Store.
func (e *Engine) Pull(ctx context.Context, ref string, login images.Login, progress func(string)) (err error) {
	var auth string
	if login != (images.Login{}) {
		if auth, err = encodeLogin(login); err != nil {
			return err
		}
	}
	stream, err := e.client.ImagePull(ctx, ref, client.ImagePullOptions{RegistryAuth: auth})
	if err != nil {
		return e.explain(ctx, err)
	}
	meter := pullMeter{progress: progress, layers: map[string]jsonstream.Progress{}, spoke: time.Now()}
	return e.follow(ctx, stream, meter.note)
}

func encodeLogin(login images.Login) (string, error) {
	return authconfig.Encode(registry.AuthConfig{
		ServerAddress: login.Server, Username: login.Username, Password: login.Password,
		IdentityToken: login.IdentityToken, RegistryToken: login.RegistryToken,
	})
}

// A pullMeter sums the progress of a pull's layers into an occasional line.
type pullMeter struct {
	progress func(string)
	layers   map[string]jsonstream.Progress
	spoke    time.Time
}

func (m *pullMeter) note(message jsonstream.Message) {
	layer := m.layers[message.ID]
	switch {
	case message.Status == "Downloading" && message.Progress != nil:
		layer = *message.Progress
	case message.Status == "Download complete":
		layer.Current = layer.Total
	}
	m.layers[message.ID] = layer
	if time.Since(m.spoke) < 3*time.Second {
		return
	}
	var done, total int64
	for _, layer := range m.layers {
		done, total = done+layer.Current, total+layer.Total
	}
	if m.spoke = time.Now(); done < total {
		m.progress(fmt.Sprintf("%s of %s", units.HumanSizeWithPrecision(float64(done), 3), units.HumanSizeWithPrecision(float64(total), 3)))
	} else if total > 0 {
		m.progress("unpacking")
	}
}
