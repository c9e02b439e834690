package capture

import (
	"cmp"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
	"github.com/gpumatrix/gpumatrix/results"
)

// redact removes secrets and the names of the reporter and their machine.
//
// What was printed is treated as a published run is, and loses its paths and
// addresses too. That would ruin code, in which a@b is a product and scipy.io is
// a module, so the command, the script and the variables lose only the home
// folder and the names.
func (f *File) redact() {
	hosts, users := ownNames()
	secrets := secretValues(f.Env)
	hide := func(text string) string { return paste.RedactLines(secrets.Replace(text)) }

	cell := results.Cell{Facts: f.Facts, Checks: []results.Check{f.Ended, f.Init, {Notes: f.Notes, Tail: f.Libraries}}}
	for i := range cell.Checks {
		c := &cell.Checks[i]
		c.Output, c.Reason = hide(c.Output), hide(c.Reason)
	}
	// A name that is an ordinary word, such as root, is left as it is. Passing
	// the names themselves shows which ones those are.
	own := slices.Concat(hosts, users)
	cell.Checks = append(cell.Checks, results.Check{Notes: own})
	cell = (&results.Run{Cells: []results.Cell{cell}}).Redact(hosts, users).Cells[0]
	f.Facts, f.Ended, f.Init = cell.Facts, cell.Checks[0], cell.Checks[1]
	f.Notes, f.Libraries = cell.Checks[2].Notes, append([]string{}, cell.Checks[2].Tail...)

	anonymous := anonymizer(own, cell.Checks[3].Notes)
	code := func(text string) string { return anonymous(hide(text)) }
	f.Command, f.Image = code(f.Command), code(f.Image)
	if f.Script != nil {
		f.Script.Name, f.Script.Text = code(f.Script.Name), code(f.Script.Text)
		if strings.Contains(f.Script.Text, paste.Hidden) {
			f.Notes = append(f.Notes, "what looked like a secret in the script is now "+paste.Hidden+"; put it back if it is none")
		}
	}
	for name, value := range f.Env {
		if f.Env[name] = gpuUUID().ReplaceAllString(code(value), "<uuid>"); paste.IsSecret(name) {
			f.Env[name] = paste.Hidden
		}
	}
	for i, p := range f.Packages {
		f.Packages[i].Name = anonymous(p.Name)
	}
	for i, name := range f.Involved {
		f.Involved[i] = anonymous(name)
	}
}

// anonymizer returns a function that writes home folders as ~, and each name as its stand-in.
func anonymizer(names, standIns []string) func(string) string {
	type rule struct {
		pattern *regexp.Regexp
		with    string
	}
	var rules []rule
	if home, err := os.UserHomeDir(); err == nil && len(home) > 1 {
		rules = append(rules, rule{literal(``, home, `\b`), "~"})
	}
	rules = append(rules, rule{anyHome(), "~"})
	for i, name := range names {
		if standIns[i] != name {
			rules = append(rules, rule{literal(`(?i)(^|\PL)`, name, `($|\PL)`), "${1}" + standIns[i] + "${2}"})
		}
	}
	return func(text string) string {
		for _, r := range rules {
			text = r.pattern.ReplaceAllString(text, r.with)
		}
		return text
	}
}

// literal matches a text between two expressions.
func literal(before, text, after string) *regexp.Regexp {
	return regexp.MustCompile(before + regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")) + after)
}

var (
	anyHome = lazy.Regexp(`(?:/home|(?:/mnt/\w|\w:)?[/\\]Users)[/\\][^/\\\s:'"]+`)
	gpuUUID = lazy.Regexp(`(?:GPU|MIG)-[\da-f-]{8,}`)
)

func ownNames() (hosts, users []string) {
	host, _ := os.Hostname() // A name that is unknown here is in no output either.
	users = []string{os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("USERNAME"), os.Getenv("SUDO_USER")}
	if u, err := user.Current(); err == nil {
		users = append(users, u.Username, u.Name)
	}
	empty := func(name string) bool { return name == "" }
	return slices.DeleteFunc([]string{host}, empty), slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(users, empty))))
}

// secretValues hides the values of the secret variables, which a program may
// print with nothing beside them to show what they are.
func secretValues(recorded map[string]string) *strings.Replacer {
	const shortest = 6
	entries := os.Environ()
	for name, value := range recorded {
		entries = append(entries, name+"="+value)
	}
	var values []string
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); paste.IsSecret(name) && len(value) >= shortest {
			values = append(values, value)
		}
	}
	// The longer of two that start alike must be tried first.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, paste.Hidden)
	}
	return strings.NewReplacer(pairs...)
}
