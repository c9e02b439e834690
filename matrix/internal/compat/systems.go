package compat

import (
	"regexp"
	"slices"
	"strings"
)

// A System is a release of a Linux distribution, with the newest symbol versions
// of its libraries. Those are empty where the C library is musl.
type System struct {
	Family, Release        string
	Glibc, Glibcxx, CXXABI string
}

// Name returns a name such as "ubuntu 22.04".
func (s System) Name() string { return strings.TrimSpace(s.Family + " " + s.Release) }

// systems is from the pep600_compliance project and auditwheel's policy.
var systems = []System{
	{"ubuntu", "18.04", "2.27", "3.4.25", "1.3.11"},
	{"ubuntu", "20.04", "2.31", "3.4.28", "1.3.12"},
	{"ubuntu", "22.04", "2.35", "3.4.30", "1.3.13"},
	{"ubuntu", "24.04", "2.39", "3.4.33", "1.3.15"},
	{"ubuntu", "26.04", "2.43", "3.4.35", "1.3.17"},
	{"debian", "10", "2.28", "3.4.25", "1.3.11"},
	{"debian", "11", "2.31", "3.4.28", "1.3.12"},
	{"debian", "12", "2.36", "3.4.30", "1.3.13"},
	{"debian", "13", "2.41", "3.4.33", "1.3.15"},
	{"rhel", "7", "2.17", "3.4.19", "1.3.7"},
	{"rhel", "8", "2.28", "3.4.25", "1.3.11"},
	{"rhel", "9", "2.34", "3.4.29", "1.3.13"},
	{"rhel", "10", "2.39", "3.4.33", "1.3.15"},
	{Family: "alpine"},
}

// Systems returns the known systems, the oldest of each family first.
func Systems() []System { return slices.Clone(systems) }

var systemName = regexp.MustCompile(`\b(?:(ubuntu)[ :_-]?(\d\d\.\d\d)|(debian)(?: gnu/linux)?[ :_-]?(\d+)|` +
	`(rhel|red hat[a-z ]*|(?:rocky|alma|centos)(?: ?linux| stream)?|ubi)[ :_-]?(\d+)|(alpine)(?:\d|\b))`)

var codenames = strings.NewReplacer(
	"bionic", "ubuntu 18.04", "focal", "ubuntu 20.04", "jammy", "ubuntu 22.04", "noble", "ubuntu 24.04",
	"buster", "debian 10", "bullseye", "debian 11", "bookworm", "debian 12", "trixie", "debian 13",
)

// FindSystem finds a system by a name such as "ubuntu 22.04" or "Rocky Linux 9.3",
// or by an image's, such as nvidia/cuda:12.4.1-devel-ubi8.
func FindSystem(name string) (System, bool) {
	match := systemName.FindStringSubmatch(codenames.Replace(strings.ToLower(name)))
	if match == nil {
		return System{}, false
	}
	if match[5] != "" {
		match[5] = "rhel"
	}
	family, release := match[1]+match[3]+match[5]+match[7], match[2]+match[4]+match[6]
	at := slices.IndexFunc(systems, func(s System) bool { return s.Family == family && s.Release == release })
	if at < 0 {
		return System{}, false
	}
	return systems[at], true
}
