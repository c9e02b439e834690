// Package scrub takes the names of people and machines out of text.
package scrub

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Scrubber replaces what looks private, and the names that it has learnt.
// Teach it everything before the first call of Text.
type Scrubber struct {
	// names maps a name in lower case to what stands in for it.
	names   map[string]string
	hosts   int
	pattern *regexp.Regexp

	secrets        map[string]bool
	secretReplacer *strings.Replacer
}

// generic names say nothing of their bearer, and are ordinary words in a log.
var generic = strings.Fields(`local localhost docker podman apptainer host root user admin runner nobody
	ubuntu debian linux wsl cuda rocm gpu cpu nvidia amd intel test git app python`)

// Host learns a machine's name, and returns what stands in for it.
func (s *Scrubber) Host(name string) string {
	if stand := s.names[strings.ToLower(name)]; stand != "" || name == "" {
		return stand
	}
	s.hosts++
	stand := fmt.Sprintf("<host-%d>", s.hosts)
	s.learn(name, stand)
	if short, _, ok := strings.Cut(name, "."); ok && strings.Trim(short, "0123456789") != "" {
		s.learn(short, stand)
	}
	return stand
}

// User learns a person's name.
func (s *Scrubber) User(name string) {
	if strings.Trim(name, "0123456789") != "" {
		s.learn(name, "<user>")
	}
}

func (s *Scrubber) learn(name, stand string) {
	if s.names == nil {
		s.names = map[string]string{}
	}
	if name = strings.ToLower(strings.ToValidUTF8(name, "")); s.names[name] == "" {
		s.names[name], s.pattern = stand, nil
	}
}

const namePart = `[\pL\pN_][\pL\pN_.-]*`

var (
	homes   = lazily(`(?:/home/|[/\\]Users[/\\]+|\b(?:USER|LOGNAME|USERNAME)=)(` + namePart + `)`)
	uname   = lazily(`\bLinux (` + namePart + `) \d+\.\d+\.\d+|\bHOSTNAME=(` + namePart + `)`)
	prompts = lazily(`(?:ssh://(` + namePart + `)@(` + namePart + `))|(?:(` + namePart + `)@(` + namePart + `):[~/])`)
)

// Read learns the names that a text gives away by their place: in a home
// folder, a prompt, an ssh address or the output of uname.
func (s *Scrubber) Read(text string) {
	const most = 1000 // Bounds the pattern, whatever a log holds.
	each := func(pattern func() *regexp.Regexp, learn func(match []string), hints ...string) {
		if len(s.names) < most && containsAny(text, hints...) {
			for _, match := range pattern().FindAllStringSubmatch(text, most) {
				learn(match)
			}
		}
	}
	each(homes, func(m []string) { s.User(strings.TrimRight(m[1], ".")) }, "/home/", "Users", "USER", "LOGNAME")
	each(uname, func(m []string) { s.Host(m[1] + m[2]) }, "Linux ", "HOSTNAME=")
	each(prompts, func(m []string) {
		s.User(m[1] + m[3])
		s.Host(strings.TrimRight(m[2]+m[4], "."))
	}, "@")
}

// Text returns text without secrets, paths, addresses, UUIDs and the learnt names.
func (s *Scrubber) Text(text string) string {
	if text == "" {
		return ""
	}
	text = s.replaceSecrets(text)
	if strings.Contains(text, "-") {
		text = uuids().ReplaceAllString(text, "<uuid>")
	}
	if strings.Contains(text, "://") {
		text = urls().ReplaceAllString(text, "$1:<address>")
	}
	if strings.Contains(text, "@") {
		text = logins().ReplaceAllStringFunc(text, scrubLogin)
	}
	if strings.ContainsAny(text, `/\`) {
		text = paths().ReplaceAllStringFunc(text, scrubPath)
	}
	if containsAny(text, ".", ":") {
		text = addresses().ReplaceAllString(text, "<address>")
		text = domains().ReplaceAllStringFunc(text, scrubDomain)
		text = servers().ReplaceAllStringFunc(text, scrubServer)
	}
	return s.replaceNames(text)
}

func (s *Scrubber) replaceNames(text string) string {
	if s.pattern == nil {
		// What already stands in is matched first, so that it stays whole.
		choices := []string{`<(?:user|host|path|uuid|address|secret)>`}
		for _, name := range slices.SortedFunc(maps.Keys(s.names), longestFirst) {
			if len(name) > 1 && !slices.Contains(generic, name) {
				choices = append(choices, regexp.QuoteMeta(name))
			}
		}
		s.pattern = regexp.MustCompile(`(?i)` + strings.Join(choices, "|"))
	}
	var b strings.Builder
	done := 0
	for _, at := range s.pattern.FindAllStringIndex(text, -1) {
		if stand := s.names[strings.ToLower(text[at[0]:at[1]])]; stand != "" && isWord(text, at[0], at[1]) {
			b.WriteString(text[done:at[0]] + stand)
			done = at[1]
		}
	}
	return b.String() + text[done:]
}

var colour = lazily(`\x1b\[[0-9;]*m$`)

// isWord keeps a host named "lab" out of "available".
func isWord(text string, start, end int) bool {
	letter := func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
	opens := start == 0 || !letter(text[start-1]) || colour().MatchString(text[max(start-24, 0):start])
	return opens && (end == len(text) || !letter(text[end]))
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
