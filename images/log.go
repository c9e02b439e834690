package images

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// A failure is a build or a pull that failed.
type failure struct {
	// reason is one line.
	reason, log string
	err         error
}

func (f *failure) Error() string { return f.reason }
func (f *failure) Unwrap() error { return f.err }

// Log returns the end of what the tools and the engine printed, if err is that
// of a build or a pull, and otherwise "".
func Log(err error) string {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed.log
	}
	return ""
}

const maxLog = 1 << 20

// A buildLog keeps the end of a build's output, and picks progress out of it.
type buildLog struct {
	progress func(string)

	mu   sync.Mutex
	text []byte
	// scanned is how much of text has been searched for progress.
	scanned int
}

func (l *buildLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	if end := bytes.LastIndexByte(p, '\n'); end >= 0 {
		end += len(l.text) - len(p) + 1
		for line := range strings.Lines(string(l.text[l.scanned:end])) {
			if step := milestones.find(ansi.Strip(line)); step != "" {
				l.progress(step)
			}
		}
		l.scanned = end
	}
	if excess := len(l.text) - maxLog; excess > maxLog {
		l.text = slices.Delete(l.text, 0, excess)
		l.scanned = max(l.scanned-excess, 0)
	}
	return len(p), nil
}

// patterns reword what tools print. The first one that matches wins.
type patterns []struct {
	pattern *regexp.Regexp
	text    string
}

func (p patterns) find(printed string) string {
	for _, entry := range p {
		if match := entry.pattern.FindStringSubmatchIndex(printed); match != nil {
			return string(entry.pattern.ExpandString(nil, entry.text, printed, match))
		}
	}
	return ""
}

// milestones are the lines that are shown as progress. A build has only a few.
var milestones = patterns{
	{regexp.MustCompile(`^I: running apt-get update`), "reading the package lists"},
	{regexp.MustCompile(`^Need to get (\S+ \S+) of archives`), "downloading $1"},
	{regexp.MustCompile(`^I: installing essential packages`), "installing the base system"},
	{regexp.MustCompile(`^I: installing remaining packages`), "installing packages"},
	{regexp.MustCompile(`^\s+Total download: ([1-9]\S*)`), "downloading $1"},
	{regexp.MustCompile(`^Transaction starting`), "installing packages"},
	{regexp.MustCompile(`^(?:\[\d+/\d+\] )?(?:Step|STEP) (\d+/\d+) ?: RUN`), "running step $1"},
	{regexp.MustCompile(`^#\d+ \[((?:\S+ +)?\d+/\d+)\] RUN`), "running step $1"},
	{regexp.MustCompile(`^Installing collected packages`), "installing packages"},
}

func (l *buildLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.ToValidUTF8(ansi.Strip(string(l.text)), "\uFFFD")
}

// causes find what went wrong near the end of a log, since an exit status says
// little.
var causes = patterns{
	{regexp.MustCompile(`(?m)^gpumatrix: (.+)`), "$1"},
	{regexp.MustCompile(`unable to pick chroot mode`),
		"mmdebstrap needs root or user namespaces; install uidmap and give yourself ranges in /etc/subuid and /etc/subgid, or start the recipe 'from:' an image"},
	{regexp.MustCompile(`(?m)NO_PUBKEY(?s:.*)^E: (.*is not signed)`), "$1; its key is missing, which for a Debian release is in a newer debian-archive-keyring"},
	// apt only warns of a mirror that it cannot reach, and then finds no package.
	{regexp.MustCompile(`(?m)^W: (Failed to fetch .+)(?s:.*)^E: (.+)`), "$2 ($1)"},
	{regexp.MustCompile(`(?m)^E: (.+)`), "$1"},
	// The last such line is the cause, both for BuildKit and for pip.
	{regexp.MustCompile(`(?ms).*^ERROR: (?:failed to (?:build|solve): )*([^\n]+)`), "$1"},
	{regexp.MustCompile(`(?ms).*└─ ([^\n]+)`), "$1"},
	{regexp.MustCompile(`(?m)^critical libmamba (.+)`), "$1"},
	{regexp.MustCompile(`(?m)^(?:/bin/)?sh: (?:\d+: )?(.+)\n(?:.*\n){0,2}\z`), "$1"},
}

func (l *buildLog) failure(what string, err error) error {
	log := l.String()
	reason := oneLine(cmp.Or(causes.find(log[max(len(log)-8192, 0):]), err.Error()))
	if log != "" && !strings.HasSuffix(log, "\n") {
		log += "\n"
	}
	return &failure{reason: what + ": " + reason, log: log + err.Error() + "\n", err: err}
}

func oneLine(text string) string {
	return ansi.Truncate(strings.Join(strings.Fields(text), " "), 400, "...")
}
