// Package kube runs each cell as a Job of a Kubernetes cluster, which chooses
// the node and hands out the GPU.
//
// The pod's init container runs a tiny loader from a ConfigMap, and receives
// the agent, the worker and the mounts over an attachment. The cell's container
// then runs the agent, attached in the same way. Both use the cell's image and
// need nothing from it.
package kube

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	defaultJobs = 16
	defaultWait = 10 * time.Minute
	// callLimit bounds a request that should be answered at once.
	callLimit = time.Minute
)

// Abilities are the same for every cluster.
var Abilities = engine.Abilities{
	Enforces:    []string{"memory", "shm", "user", "workdir", "network", "ipc", "ulimits", "cap_add", "security_opt"},
	Passthrough: []string{engine.ByPlugin},
	RunsImages:  true, StartsByDigest: true,
}

// An Engine is one namespace of a cluster.
type Engine struct {
	options     matrix.Cluster
	contextName string
	config      *rest.Config
	core, batch *rest.RESTClient
	parameters  runtime.ParameterCodec
	// id is the value of engineLabel.
	id string

	// alive ends with Close.
	alive context.Context
	stop  context.CancelFunc
	pods  podWatch
	queue queue
	build builder

	mu sync.Mutex
	// arch is that of the nodes that get cells. Info settles it.
	arch string
}

// client-go would print its own complaints over the live view.
var silenceClient = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// Open reads the user's kubeconfig, as kubectl does. It contacts nothing.
func Open(host matrix.Host) (*Engine, error) {
	silenceClient()
	e := &Engine{options: *cmp.Or(host.Cluster, &matrix.Cluster{}), contextName: host.Context, id: randomName()}
	e.options.Jobs, e.options.Wait = cmp.Or(e.options.Jobs, defaultJobs), cmp.Or(e.options.Wait, defaultWait)
	if err := e.configure(); clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no kubeconfig; set KUBECONFIG, or put one in ~/.kube/config")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w; 'kubectl config get-contexts' lists its contexts", err)
	}
	e.alive, e.stop = context.WithCancel(context.Background())
	return e, nil
}

func randomName() string { return strings.ToLower(rand.Text()[:10]) }

func (e *Engine) configure() (err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // They would write to the user's home.
	overrides := &clientcmd.ConfigOverrides{CurrentContext: e.contextName}
	overrides.Context.Namespace = e.options.Namespace
	loaded := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	if e.config, err = loaded.ClientConfig(); err != nil {
		return err
	}
	if e.options.Namespace, _, err = loaded.Namespace(); err != nil {
		return err
	}
	e.config.UserAgent, e.config.QPS, e.config.Burst = "gpumatrix", 50, 100
	return e.makeClients()
}

func (e *Engine) makeClients() (err error) {
	// The generated clients would link every API group into the program.
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), batchv1.AddToScheme(scheme)); err != nil {
		return err
	}
	e.parameters = runtime.NewParameterCodec(scheme)
	client := func(path string, group schema.GroupVersion) (*rest.RESTClient, error) {
		config := rest.CopyConfig(e.config)
		config.APIPath, config.GroupVersion = path, &group
		config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
		return rest.RESTClientFor(config)
	}
	if e.core, err = client("/api", corev1.SchemeGroupVersion); err != nil {
		return err
	}
	e.batch, err = client("/apis", batchv1.SchemeGroupVersion)
	return err
}

// on aims a request at a resource of the engine's namespace.
func (e *Engine) on(request *rest.Request, resource string) *rest.Request {
	return request.Namespace(e.options.Namespace).Resource(resource)
}

// call sends a request, and decodes the answer into an object unless that is nil.
func (e *Engine) call(ctx context.Context, request *rest.Request, into runtime.Object) error {
	result := request.Timeout(callLimit).Do(ctx)
	if into == nil {
		return e.explain(ctx, result.Error())
	}
	return e.explain(ctx, result.Into(into))
}

// explain tells a cluster that refuses from one that does not answer.
func (e *Engine) explain(ctx context.Context, err error) error {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s does not accept the kubeconfig's credentials; log in again", e.config.Host)
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return fmt.Errorf("%w; grant the roles in docs/kubernetes.md", err)
	case answered:
		return err
	}
	return fmt.Errorf("%w: %w; check that 'kubectl version' reaches the cluster", engine.ErrLost, err)
}

// Info implements engine.Engine.
func (e *Engine) Info(ctx context.Context) (engine.Info, error) {
	var server version.Info
	body, err := e.core.Get().AbsPath("/version").Timeout(callLimit).DoRaw(ctx)
	if err != nil {
		return engine.Info{}, e.explain(ctx, err)
	}
	if err := json.Unmarshal(body, &server); err != nil {
		return engine.Info{}, fmt.Errorf("%s is not a Kubernetes API server: %w", e.config.Host, err)
	}
	var nodes corev1.NodeList
	if err := e.call(ctx, e.core.Get().Resource("nodes"), &nodes); err != nil {
		return engine.Info{}, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.arch = cmp.Or(e.options.Arch, commonArch(nodes.Items))
	return engine.Info{
		Kind: matrix.Kubernetes, Version: strings.TrimPrefix(server.GitVersion, "v"),
		Machine: e.config.Host, Address: e.config.Host, Arch: e.arch, Abilities: Abilities,
		Cluster: &engine.Cluster{
			Cells: e.options.Jobs, Nodes: describeNodes(nodes.Items, e.arch, e.options.Resource),
			Placement: results.Placement{
				Context: e.contextName, Namespace: e.options.Namespace,
				RuntimeClass: e.options.RuntimeClass, Tolerations: e.options.Tolerations, PullSecrets: e.options.PullSecrets,
			},
		},
	}, nil
}

func (e *Engine) architecture() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return cmp.Or(e.arch, e.options.Arch, defaultArch)
}

// Close implements engine.Engine.
func (e *Engine) Close() error {
	e.stop()
	return e.build.close()
}
