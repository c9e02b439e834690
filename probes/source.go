package probes

import "embed"

// source is what the agent and the worker are built from, beside package
// results. The agent imports this package to replay a launch. Patterns cannot
// exclude, so they leave tests out by taking no name that ends in "st.go".
//
//go:embed *[^t].go *[^s]t.go internal/*/*[^t].go internal/*/*[^s]t.go
//go:embed internal/gpu/*/*[^t].go internal/gpu/*/*[^s]t.go
//go:embed internal/worker/*.s internal/gpu/*.cl internal/gpu/cuda/*.ptx
//go:embed internal/gpu/*/*.spvasm internal/gpu/sycl/shim internal/framework/*.py
var source embed.FS
