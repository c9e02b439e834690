package images

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/images/internal/tree"
	"github.com/gpumatrix/gpumatrix/matrix"
)

// extend builds the job's image from its base and one layer.
func (r *Resolver) extend(ctx context.Context, job job, layer Layer) error {
	if err := layer.check(); err != nil {
		return err
	}
	switch store := r.store.(type) {
	case Builder:
		archive := tree.Context(ctx, layer.dockerfile(job), layer.trees()...)
		defer archive.Close()
		return store.Build(ctx, job.tag, Build{Context: archive, Dockerfile: tree.Dockerfile, NoCache: true}, job.log)
	case Extender:
		return extendWithExports(ctx, store, job, layer)
	}
	return errors.New("this engine cannot build images")
}

// extendWithExports first brings the files of other images to this machine.
func extendWithExports(ctx context.Context, store Extender, job job, layer Layer) error {
	layer.Copy = slices.Clone(layer.Copy)
	for i, file := range layer.Copy {
		if file.From == nil {
			continue
		}
		extractor, ok := store.(Extractor)
		if !ok {
			return errors.New("this engine cannot copy from another image")
		}
		folder, err := os.MkdirTemp("", "gpumatrix-export")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		if err := extractor.Extract(ctx, job.sources[file.From], file.Source, folder); err != nil {
			return fmt.Errorf("from %s: %w", file.From.Name, err)
		}
		layer.Copy[i] = matrix.FileCopy{Source: filepath.Join(folder, path.Base(file.Source)), Target: file.Target}
	}
	return store.Extend(ctx, job.tag, job.base, layer, job.log)
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (l Layer) check() error {
	for name, value := range l.Env {
		if !variableName.MatchString(name) {
			return fmt.Errorf("env: %q is not the name of a variable", name)
		}
		if strings.ContainsAny(value, "\r\n") {
			return fmt.Errorf("env: an image cannot hold the line break in %s; set it in the matrix's own env", name)
		}
	}
	return nil
}

func (l Layer) label() string {
	switch {
	case len(l.Run) > 0:
		return "run"
	case len(l.Copy) > 0:
		return "copy"
	}
	return "env"
}

// trees gives each source on this machine a numbered place in the build context.
func (l Layer) trees() []tree.Tree {
	var trees []tree.Tree
	for i, file := range l.Copy {
		if file.From == nil {
			trees = append(trees, tree.Tree{Root: file.Source, Prefix: strconv.Itoa(i)})
		}
	}
	return trees
}

func (l Layer) dockerfile(job job) []byte {
	base := job.base
	text := fmt.Appendf(nil, "FROM %s\n", base.ID)
	for i, file := range l.Copy {
		if file.From != nil {
			text = fmt.Appendf(text, "COPY --from=%s %s\n", job.sources[file.From].ID, jsonArray(literal.Replace(file.Source), literal.Replace(file.Target)))
			continue
		}
		source := strconv.Itoa(i)
		if info, err := os.Stat(file.Source); err == nil && !info.IsDir() {
			// The file's own name could be misread as a pattern.
			source += "/*"
		}
		text = fmt.Appendf(text, "COPY %s\n", jsonArray(source, literal.Replace(file.Target)))
	}
	if len(l.Env) > 0 {
		text = append(text, "ENV"...)
		for _, name := range slices.Sorted(maps.Keys(l.Env)) {
			text = fmt.Appendf(text, " %s=%s", name, quoteValue(l.Env[name]))
		}
		text = append(text, '\n')
	}
	switchUser := len(l.Run) > 0 && base.User != ""
	if switchUser {
		text = append(text, "USER 0:0\n"...)
	}
	for _, script := range l.Run {
		// An engine would mix the two streams in mid-line, and so hide a complaint.
		text = fmt.Appendf(text, "RUN %s\n", jsonArray("/bin/sh", "-ec", "exec 2>&1; "+script))
	}
	if switchUser {
		text = fmt.Appendf(text, "USER %s\n", base.User)
	}
	return text
}

// literal keeps a Dockerfile from expanding or unquoting a path.
var literal = strings.NewReplacer(`\`, `\\`, `$`, `\$`, `"`, `\"`, `'`, `\'`)

// quoteValue leaves only $NAME and \$ their meaning.
func quoteValue(value string) string {
	return `"` + strings.NewReplacer(`\$`, `\$`, `\`, `\\`, `"`, `\"`).Replace(value) + `"`
}

func jsonArray(words ...string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	// Strings always encode.
	_ = encoder.Encode(words)
	return strings.TrimSpace(text.String())
}
