package repro

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// A base is a system that stock images are built on.
type base struct {
	// os is spelled as in Facts, and name as in the images' names.
	os, name string
	// first and last bound the toolkits that were published on it, unless empty.
	first, last string
}

var (
	cudaBases = []base{
		{"ubuntu 22.04", "ubuntu22.04", "11.7", ""},
		{"ubuntu 20.04", "ubuntu20.04", "11.0", "12.9"},
		{"ubuntu 18.04", "ubuntu18.04", "9.2", "12.1"},
		{"ubuntu 16.04", "ubuntu16.04", "", "11.3"},
		{"ubuntu 24.04", "ubuntu24.04", "12.6", ""},
		{"centos 7", "centos7", "", "12.3"},
		{"centos 8", "centos8", "10.1", "11.6"},
		{"rhel 8", "ubi8", "11.0", ""},
		{"rhel 9", "ubi9", "12.1", ""},
		{"rocky 8", "rockylinux8", "11.7", ""},
		{"rocky 9", "rockylinux9", "12.1", ""},
	}
	rocmBases = []base{
		{"ubuntu 22.04", "ubuntu-22.04", "5.3", ""},
		{"ubuntu 20.04", "ubuntu-20.04", "", "6.3"},
		{"ubuntu 24.04", "ubuntu-24.04", "6.2", ""},
	}
	oneAPIBases = []base{
		{"ubuntu 22.04", "ubuntu22.04", "", ""},
		{"ubuntu 24.04", "ubuntu24.04", "2025.0", ""},
	}
)

// distributions holds the repositories of the distributions' own images, and how
// many parts of a version their tags have.
var distributions = map[string]struct {
	repository string
	parts      int
}{
	"debian": {"debian", 1}, "ubuntu": {"ubuntu", 2}, "fedora": {"fedora", 1}, "alpine": {"alpine", 2},
	"rocky": {"rockylinux/rockylinux", 1}, "almalinux": {"almalinux", 1}, "amazon linux": {"amazonlinux", 1},
	"oracle linux": {"oraclelinux", 1}, "opensuse": {"opensuse/leap", 2},
	"arch": {"archlinux", 0}, "opensuse tumbleweed": {"opensuse/tumbleweed", 0},
}

// plainBases is for a report with no vendor: Debian, and the reporter's system
// if it has an image.
func plainBases(os string) []base {
	bases := []base{{os: "debian 13", name: "debian:13"}}
	name := strings.TrimRight(os, " .0123456789")
	release := strings.FieldsFunc(os[len(name):], func(r rune) bool { return r == ' ' || r == '.' })
	switch d, known := distributions[name]; {
	case !known:
	case len(release) == 0 && name != "oracle linux" && name != "rocky": // These two have no "latest".
		bases = append(bases, base{os: os, name: d.repository + ":latest"})
	case len(release) >= d.parts && d.parts > 0:
		bases = append(bases, base{os: os, name: d.repository + ":" + strings.Join(release[:d.parts], ".")})
	}
	return bases
}

// is reports whether a reporter's system is this one: "rhel 8.9" is "rhel 8".
// One that has no version may be any release.
func (b base) is(os string) bool {
	return os == b.os || strings.HasPrefix(os, b.os+".") || strings.HasPrefix(b.os, os+" ") || strings.HasPrefix(b.os, os+".")
}

func (b base) lacks(toolkit string) bool {
	return b.first != "" && version.Compare(toolkit, b.first) < 0 || b.last != "" && version.Compare(toolkit, b.last) > 0
}

// base picks a system that has images of all the toolkits: the reporter's if it can.
func (s stack) base(toolkits ...string) base {
	fit := slices.DeleteFunc(slices.Clone(s.bases), func(b base) bool { return slices.ContainsFunc(toolkits, b.lacks) })
	if i := slices.IndexFunc(fit, func(b base) bool { return b.is(s.os) }); i >= 0 {
		return fit[i]
	}
	return append(fit, s.bases[0])[0]
}
