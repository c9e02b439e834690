package results

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results/internal/scrub"
)

// Redact returns a copy of the run that is fit to publish: without host names,
// user names, paths, addresses, GPU UUIDs, secret variables and artifacts.
// Beside the names that the run gives away, it removes the given ones. The copy
// holds its logs in Output, so that it is whole as one file, and its cells keep
// their ids, so that it merges.
func (r *Run) Redact(hosts, users []string) *Run {
	run := r.clone()
	d := redactor{values: map[[2]string]string{}, taken: map[[2]string]int{}, testIDs: map[string]string{}}
	logs := logReader{dir: r.Dir}
	defer logs.close()
	for _, check := range run.allChecks() {
		output, err := logs.read(*check)
		if check.Output = string(output); err != nil {
			check.Notes = append(slices.Clip(check.Notes), lostLog)
		}
	}
	d.learn(run)
	for _, host := range hosts {
		d.Host(host)
	}
	for _, user := range users {
		d.User(user)
	}

	run.Dir, run.Redacted = "", true
	run.Name, run.Subject = d.Text(run.Name), d.Text(run.Subject)
	if run.File != "" {
		run.File = d.Text(path.Base(strings.ReplaceAll(run.File, `\`, "/")))
	}
	run.Axes = slices.Clone(run.Axes)
	for i, axis := range run.Axes {
		run.Axes[i].Values = d.list(axis.Name, axis.Values)
	}
	run.Excluded = make([]map[string][]Value, len(r.Excluded))
	for i, exclude := range r.Excluded {
		run.Excluded[i] = map[string][]Value{}
		for _, name := range slices.Sorted(maps.Keys(exclude)) {
			run.Excluded[i][name] = d.list(name, exclude[name])
		}
	}
	for cell := range run.allCells() {
		*cell = d.cell(cell)
	}
	return run
}

type redactor struct {
	scrub.Scrubber
	// values holds what stands in for each value of each axis, and taken how
	// often an axis has had each stand-in.
	values map[[2]string]string
	taken  map[[2]string]int
	// testIDs saves scrubbing the same ids again for every cell.
	testIDs map[string]string
}

// learn finds the names and the secrets that the run gives away.
func (d *redactor) learn(run *Run) {
	d.Read(run.File)
	read := func(text string) string { d.Read(text); return text }
	for cell := range run.allCells() {
		d.Host(cell.Host)
		d.learnSecrets(run, cell)
		for _, axes := range []Axes{cell.Axes, cell.Settings} {
			d.Host(axes["host"].Text)
			user, _, _ := strings.Cut(axes["user"].Text, ":")
			d.User(user)
			for _, name := range slices.Sorted(maps.Keys(axes)) {
				d.Read(strings.TrimPrefix(name, "env.") + "=" + axes[name].String())
			}
		}
		d.Read(strings.Join(cell.Facts.Libraries, "\n"))
		for _, check := range cell.Checks {
			published(check, read, func(id string) string { return id })
		}
	}
}

// learnSecrets takes the value of a variable for a secret if it looks like one.
// Any other long value is hidden too, unless it labels the cell or the run.
func (d *redactor) learnSecrets(run *Run, cell *Cell) {
	learn := func(name, value string) {
		isLabel := strings.Contains(run.Subject, value)
		for _, axis := range cell.Axes {
			isLabel = isLabel || strings.Contains(axis.String(), value)
		}
		d.Variable(name, value, isLabel)
	}
	for _, axes := range []Axes{cell.Axes, cell.Settings} {
		for name, value := range axes {
			if _, variable, _ := strings.Cut(name, "."); isVariable(name) {
				learn(variable, value.Text)
			}
		}
	}
	if cell.Launch == nil {
		return
	}
	for _, command := range slices.AppendSeq(slices.Clone(cell.Launch.Setup), maps.Values(cell.Launch.Probes)) {
		for name, value := range command.Env {
			if value != nil {
				learn(name, *value)
			}
		}
	}
}

// isVariable reports whether a setting is a variable of the cell or of the caller.
func isVariable(setting string) bool {
	return strings.HasPrefix(setting, "env.") || strings.HasPrefix(setting, "caller.")
}

var standIn = regexp.MustCompile(`<(user|host(-\d+)?|path|uuid|address|secret)>`)

func isRedacted(value Value) bool { return standIn.MatchString(value.Text) }

// cell names each field that it keeps, so that a new one is private until it
// is added here.
func (d *redactor) cell(c *Cell) Cell {
	// A log may have the cell's own UUID in a form that no pattern knows.
	text := func(text string) string {
		const shortestUUID = 8
		if len(c.Facts.GPUUUID) >= shortestUUID {
			text = strings.ReplaceAll(text, c.Facts.GPUUUID, "<uuid>")
		}
		return d.Text(text)
	}
	facts := c.Facts
	facts.GPUUUID, facts.Libraries = "", published(facts.Libraries, text, nil)
	facts.Engine, facts.Kernel, facts.Runtime = d.Text(facts.Engine), d.Text(facts.Kernel), d.Text(facts.Runtime)
	facts.ICD = d.Text(facts.ICD)
	for i, check := range c.Checks {
		c.Checks[i] = published(check, text, d.testID)
		c.Checks[i].Cases.sort()
	}
	return Cell{
		ID: c.ID, Axes: d.axes(c.Axes), Settings: d.axes(c.Settings), Optional: c.Optional, Host: d.Host(c.Host),
		ImageDigest: d.Text(c.ImageDigest), Started: c.Started, Fingerprint: c.Fingerprint, Facts: facts,
		Audit: published(c.Audit, text, nil), Packages: c.Packages, Checks: c.Checks, LeftOut: c.LeftOut, Variants: c.Variants,
	}
}

// published returns the part of a value that may be shown to anyone. A struct's
// field is kept as it is under the tag public:"as-is", has its strings passed
// through text under public:"text", and through testID under public:"test-id".
// A field without the tag is left out, so a new one is private by default.
func published[T any](value T, text, testID func(string) string) T {
	var walk func(v reflect.Value, change func(string) string)
	walk = func(v reflect.Value, change func(string) string) {
		switch {
		case v.IsZero():
		case v.Kind() == reflect.String:
			v.SetString(change(v.String()))
		case v.Kind() == reflect.Slice:
			// The original run shares the slice.
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
			for i := range v.Len() {
				walk(v.Index(i), change)
			}
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				switch field.Tag.Get("public") {
				case "as-is":
				case "text":
					walk(value, text)
				case "test-id":
					walk(value, testID)
				default:
					value.SetZero()
				}
			}
		default:
			v.SetZero()
		}
	}
	walk(reflect.ValueOf(&value).Elem(), text)
	return value
}

// testID keeps the names in a test's id, which come from source code, so that
// it still matches the same test in other runs. Its parameters may hold anything.
func (d *redactor) testID(id string) string {
	at := strings.IndexAny(id, `[( \`)
	if strings.HasPrefix(id, "/") || strings.Contains(id, "::/") || strings.Contains(id, "//") {
		at = 0
	} else if at < 0 {
		return id
	}
	if d.testIDs[id] == "" {
		d.testIDs[id] = id[:at] + d.Text(id[at:])
	}
	return d.testIDs[id]
}

func (d *redactor) axes(axes Axes) Axes {
	redacted := make(Axes, len(axes))
	for _, name := range slices.Sorted(maps.Keys(axes)) {
		redacted[name] = d.value(name, axes[name])
	}
	return redacted
}

func (d *redactor) list(axis string, values []Value) []Value {
	redacted := make([]Value, len(values))
	for i, value := range values {
		redacted[i] = d.value(axis, value)
	}
	return redacted
}

// value keeps the values of an axis apart, or cells that differ would look alike.
func (d *redactor) value(axis string, value Value) Value {
	switch {
	case value.Map != nil:
		return Value{Map: d.axes(value.Map)}
	case value.Text == "" || slices.Contains([]string{"backend", "device", "driver", "gpu", "passthrough", "platform", "toolkit"}, axis):
		return value
	case axis == "host":
		return Value{Text: d.Host(value.Text)}
	}
	key := [2]string{axis, value.Text}
	if _, ok := d.values[key]; !ok {
		text := d.Text(value.Text)
		if text != value.Text {
			d.taken[[2]string{axis, text}]++
			if n := d.taken[[2]string{axis, text}]; n > 1 {
				text = fmt.Sprintf("%s#%d", text, n)
			}
		}
		d.values[key] = text
	}
	return Value{Text: d.values[key]}
}
