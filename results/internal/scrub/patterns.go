package scrub

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

const (
	pathPart = `[^\s'"` + "`" + `<>|:;,()\[\]{}=\x00-\x1f]`
	octet    = `(?:25[0-5]|2[0-4]\d|1?\d?\d)`
)

var (
	uuids = lazily(`(?i)(?:(?:GPU|MIG)-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\bGPU-[0-9a-f]{8,}(?:-[0-9a-f]+)*`)
	urls  = lazily(`\b([a-z][a-z0-9+]*)://[^\s'"<>]+`)
	// An image's digest and a package's version follow an @ too.
	logins = lazily(`[\pL\pN_.+-]+@\pL[\pL\pN.-]*(:[0-9a-f]{12,})?`)
	// Four numbers may be a version, unless they are private or have a port.
	addresses = lazily(`\b(?:10\.` + octet + `|192\.168|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))(?:\.` + octet + `){2}\b|\b` +
		octet + `(?:\.` + octet + `){3}:\d+|\[[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*\]:\d+`)
	domains = lazily(`(?i)\b(?:[a-z0-9-]+\.)+(?:com|org|net|io|edu|gov|dev|cloud|local|lan|home|internal|corp|example|[a-z]{2}\.uk|de|fr|cn|jp|ch)\b`)
	// Under any other ending, a name is a host's if a port follows, or a path as in an image's name.
	servers = lazily(`(?i)\b(?:[a-z0-9-]+\.){2,}[a-z]{2,}(:\d+|/)|\b[a-z][a-z0-9.-]*(:\d{2,5}/)`)
	// A space belongs to a path if the next word goes on with it.
	paths = lazily(`(^|[^\pL\pN_./\\<>-]|\x1b\[[0-9;]*m|\s-[IL])((?:~?/|\.\.?/|[A-Za-z]:[/\\]|\\\\)` + pathPart + `+(?: [^\s/\\'"<>|:;,()=~.\x00-\x1f-]+[/\\]` + pathPart + `*)*)`)

	public = lazily(`(?i)(^|\.)(docker\.io|nvcr\.io|ghcr\.io|quay\.io|gcr\.io|nvidia\.com|amd\.com|intel\.com|microsoft\.com)$`)
	// Which system library was loaded is often the whole story.
	system = lazily(`^(/dev|/proc|/sys|/bin|/sbin|/lib|/lib64|/usr/(s?bin|lib|lib64|include|share)|/usr/local/cuda[0-9.-]*|/opt/rocm[0-9.-]*|/opt/intel|/etc/(OpenCL|cdi))(/|$)`)
	code   = lazily(`\.(so[0-9.]*|dll|py|jl|rs|go|c|cc|cpp|cu|h|hpp|js|ts)$`)
)

// lazily compiles a pattern on first use. The agent links this package and starts
// once for every cell, and these patterns would be half of its start-up time.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func scrubLogin(login string) string {
	if strings.Contains(login, ":") || containsAny(login, "@GLIBC", "@CXXABI", "@lib") {
		return login
	}
	return "<user>@<host>"
}

func scrubDomain(domain string) string {
	if public().MatchString(domain) {
		return domain
	}
	return "<host>"
}

func scrubServer(server string) string {
	end := strings.IndexAny(server, ":/")
	if code().MatchString(server[:end]) {
		return server
	}
	return scrubDomain(server[:end]) + server[end:]
}

// scrubPath keeps the name of a source file or a library, for a stack trace
// is no use without.
func scrubPath(match string) string {
	parts := paths().FindStringSubmatch(match)
	if parts == nil {
		return "<path>"
	}
	before, name := parts[1], strings.ReplaceAll(parts[2], `\`, "/")
	switch {
	case system().MatchString(name) && !strings.Contains(name, "/../"):
		return match
	case code().MatchString(name):
		return before + "<path>/" + path.Base(name)
	default:
		return before + "<path>"
	}
}
