package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Route says where a cell would run, or why it would not.
type Route struct {
	// Hosts holds every host that fits. A run takes whichever is free first.
	Hosts []Destination `json:"hosts"`
	// Status is what the cell would get, if no host fits. It is empty if that
	// cannot be told without pulling or building the cell's image.
	Status results.Status `json:"status,omitempty"`
	// Reason is the nearest miss.
	Reason string `json:"reason,omitempty"`
}

// A Destination is a host that fits a cell.
type Destination struct {
	Host    string         `json:"host"`
	Backend matrix.Backend `json:"backend"`
	// GPUs are those that fit.
	GPUs        []string `json:"gpus"`
	Driver      string   `json:"driver,omitempty"`
	Passthrough string   `json:"passthrough"`
}

// RouteOptions are those of a run's Options that decide where a cell may go.
type RouteOptions struct {
	AllowUnsafeOverride bool
}

// Routes inspects the hosts and returns a route for each plan. It pulls and
// builds nothing. No hosts means this machine.
func Routes(ctx context.Context, hosts []matrix.Host, plans []matrix.Plan, options RouteOptions) []Route {
	pool := host.NewPool(hosts, host.Options{Image: heldImage, AllowUnsafeOverride: options.AllowUnsafeOverride})
	defer pool.Close()
	return routesIn(ctx, pool, plans)
}

// A reply is one host's answer about one cell.
type reply struct {
	destination *Destination
	refusal     error
}

func routesIn(ctx context.Context, pool *host.Pool, plans []matrix.Plan) []Route {
	hosts := pool.Hosts()
	replies := make([][]reply, len(plans))
	for i := range replies {
		replies[i] = make([]reply, len(hosts))
	}
	var asking sync.WaitGroup
	for at, h := range hosts {
		asking.Go(func() {
			builds := buildChecks{}
			for i, plan := range plans {
				if isWorthAsking(pool, h, plan) {
					replies[i][at] = replyOf(ctx, h, plan, builds)
				}
			}
		})
	}
	asking.Wait()

	routes := make([]Route, len(plans))
	for i, plan := range plans {
		_, err := pool.For(plan)
		routes[i] = routeOf(append(replies[i], reply{refusal: err}))
	}
	return routes
}

func isWorthAsking(pool *host.Pool, h *host.Host, plan matrix.Plan) bool {
	hosts, _ := pool.For(plan)
	return slices.Contains(hosts, h)
}

// buildChecks holds what one host has against each recipe, by the recipe's JSON.
type buildChecks map[string]error

func (b buildChecks) check(ctx context.Context, e engine.Engine, info engine.Info, recipe *matrix.Recipe) error {
	store, ok := e.(images.Store)
	if !ok || recipe == nil {
		return nil
	}
	key, _ := json.Marshal(recipe) // It holds only text.
	if _, checked := b[string(key)]; !checked {
		b[string(key)] = images.NewResolver(store, info.ImageOptions()).Check(ctx, recipe)
	}
	return b[string(key)]
}

func replyOf(ctx context.Context, h *host.Host, plan matrix.Plan, builds buildChecks) reply {
	fit, err := h.Match(ctx, plan)
	if err != nil {
		return reply{refusal: err}
	}
	grant, err := fit.Grant(fit.GPUs[:fit.Count])
	if err != nil {
		return reply{refusal: err}
	}
	opened, info, err := h.Open(ctx)
	if err == nil {
		err = info.Refuse(planSpec(plan, fit.Backend))
	}
	if err == nil {
		err = builds.check(ctx, opened, info, plan.Recipe)
	}
	if err != nil {
		return reply{refusal: err}
	}
	to := &Destination{Host: h.Name, Backend: fit.Backend, GPUs: []string{}, Driver: grant.Facts.Driver, Passthrough: grant.Access.Method}
	for _, gpu := range fit.GPUs {
		to.GPUs = append(to.GPUs, gpu.String())
	}
	return reply{destination: to}
}

// planSpec is a cell's spec without the secrets and the folder of its matrix.
func planSpec(plan matrix.Plan, backend matrix.Backend) engine.Spec {
	return launch.Spec(&matrix.Matrix{}, plan, backend)
}

func routeOf(replies []reply) Route {
	route := Route{Hosts: []Destination{}}
	var refusals []error
	for _, r := range replies {
		if r.destination != nil {
			route.Hosts = append(route.Hosts, *r.destination)
		} else if r.refusal != nil {
			refusals = append(refusals, r.refusal)
		}
	}
	if len(route.Hosts) > 0 {
		return route
	}
	if i := slices.IndexFunc(refusals, func(err error) bool { return errors.Is(err, errNotHeld) }); i >= 0 {
		route.Reason = refusals[i].Error()
		return route
	}
	check := refusal(host.Nearest(refusals))
	route.Status, route.Reason = check.Status, check.Reason
	return route
}

var errNotHeld = errors.New("that takes the cell's image, which only a run will fetch")

// heldImage finds a cell's image on a host without pulling or building it.
func heldImage(ctx context.Context, h *host.Host, plan matrix.Plan) (string, error) {
	opened, info, err := h.Open(ctx)
	if err != nil {
		return "", err
	}
	store, ok := opened.(images.Store)
	if !ok {
		return "", fmt.Errorf("the %s engine holds no images", info.Kind)
	}
	image, err := images.NewResolver(store, images.Options{Arch: info.Arch, HeldOnly: true}).Resolve(ctx, images.Request{Plan: plan})
	if errors.Is(err, images.ErrNotFound) {
		err = errNotHeld
	}
	return image.ID, err
}
