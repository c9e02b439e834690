package images

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// Repository starts the name of every image that gpumatrix builds.
const Repository = "localhost/gpumatrix"

// An Image is an image as one engine holds it.
type Image struct {
	// ID is what the engine starts containers from. It cannot move, as a tag can.
	ID string
	// Digest is what a run records: NAME@sha256:... for an image from a
	// registry, or else sha256:... of its content.
	Digest string
	// Size is in bytes, with the layers that it shares with other images.
	Size int64
}

// A Stored is all that a store knows of an image.
type Stored struct {
	// ID is what the engine starts containers from.
	ID string
	// Content is sha256:... of the image. Inspect accepts it.
	Content string
	Tags    []string
	// Digests holds NAME@sha256:... for each repository that it came from.
	Digests []string
	// User is who the image runs as. List may leave it out.
	User    string
	Size    int64
	Created time.Time
}

// A Store is the images of one engine. To build recipes it must also be a
// Builder or an Extender.
type Store interface {
	// Inspect finds an image by reference, digest or ID, or returns ErrNotFound.
	Inspect(ctx context.Context, ref string) (Stored, error)
	// Pull fetches an image. Its error carries the engine's own words.
	Pull(ctx context.Context, ref string, login Login, progress func(line string)) error
	// Import makes an image of a root file system, given as a tar stream.
	Import(ctx context.Context, tag string, rootfs io.Reader) error
	// List returns every image that has a tag.
	List(ctx context.Context) ([]Stored, error)
	// Remove takes a tag away, and the image with it if nothing else needs it.
	Remove(ctx context.Context, tag string) error
}

// ErrNotFound says that a store does not hold an image.
var ErrNotFound = errors.New("no such image")

// A Login opens a registry. The zero Login is anonymous.
type Login struct {
	Server                       string
	Username, Password           string
	IdentityToken, RegistryToken string
}

// A Builder is a store that reads Dockerfiles.
type Builder interface {
	Build(ctx context.Context, tag string, build Build, log io.Writer) error
}

// A Build is the input of a Builder.
type Build struct {
	// Context is a tar stream, and Dockerfile is a path inside it.
	Context    io.Reader
	Dockerfile string
	Args       map[string]string
	// NoCache keeps the engine from reusing steps of earlier builds.
	NoCache bool
	// BuildKitOnly, if not empty, names something in the Dockerfile that Docker's
	// classic builder lacks, such as "RUN --mount".
	BuildKitOnly string
	// Features names all such things, BuildKitOnly first.
	Features []string
	// Syntax is the image that the file's "# syntax=" line names, if it has one.
	Syntax string
	// Target is the stage to build, if it is not the last.
	Target string
	// CacheFrom names caches whose steps the build may reuse, as --cache-from does.
	CacheFrom []string
}

// A BuildChecker is a Builder that can tell beforehand what it cannot build.
type BuildChecker interface {
	// CheckBuild gets a build without its Context.
	CheckBuild(ctx context.Context, build Build) error
}

// An Extender is a store that reads no Dockerfile but can add to an image.
type Extender interface {
	Extend(ctx context.Context, tag string, base Stored, layer Layer, log io.Writer) error
}

// An Extractor is an Extender that can also copy from one image into another.
type Extractor interface {
	// Extract copies a file or folder of an image into a folder of this machine.
	// It follows source if that is a link, and keeps its name.
	Extract(ctx context.Context, image Stored, source, folder string) error
}

// A Layer is a change to an image, made in the order of its fields.
type Layer struct {
	// Copy puts a file at its target, or into it if the target ends with a
	// slash, and merges a folder's content into its target. An Extender is given
	// only files of this machine.
	Copy []matrix.FileCopy
	// Env is set in the image. A value may read the image's earlier variables
	// as $NAME or ${NAME}; \$ is a dollar sign.
	Env map[string]string
	// Run holds scripts for /bin/sh, run as root.
	Run []string
}
