package docker

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
)

// podmanInfo is the client's Info for Podman. Podman 4 says that it is rootless
// only in a field of its own, which the client drops.
func (e *Engine) podmanInfo(ctx context.Context) (system.Info, error) {
	var info struct {
		system.Info
		Rootless bool
	}
	call, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+client.DummyHost+"/v"+e.client.ClientVersion()+"/info", nil)
	if err != nil {
		return info.Info, err
	}
	response, err := e.link.http.Do(call)
	if err != nil {
		return info.Info, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return info.Info, errors.New("when asked to describe itself, Podman answered " + response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&info)
	if info.Rootless {
		info.SecurityOptions = append(info.SecurityOptions, "name=rootless")
	}
	return info.Info, err
}
