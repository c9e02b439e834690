package kube

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// securityOf holds a cell's user, capabilities and security options.
func securityOf(spec engine.Spec) (*corev1.SecurityContext, error) {
	security, err := userOf(spec.User)
	if err != nil {
		return nil, err
	}
	if spec.CapAdd != nil {
		security.Capabilities = new(corev1.Capabilities)
	}
	for _, name := range spec.CapAdd {
		security.Capabilities.Add = append(security.Capabilities.Add, corev1.Capability(name))
	}
	for _, option := range spec.SecurityOpt {
		switch name, value, _ := strings.Cut(option, "="); {
		case option == "seccomp=unconfined":
			security.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined}
		case option == "apparmor=unconfined":
			security.AppArmorProfile = &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeUnconfined}
		case name == "apparmor":
			security.AppArmorProfile = &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeLocalhost, LocalhostProfile: &value}
		case name == "no-new-privileges":
			security.AllowPrivilegeEscalation = new(false)
		default:
			return nil, cannot("security_opt: " + option)
		}
	}
	return security, nil
}

func userOf(user string) (*corev1.SecurityContext, error) {
	if user == "" {
		return new(corev1.SecurityContext), nil
	}
	var ids [2]*int64
	for i, part := range strings.SplitN(user, ":", len(ids)) {
		id, err := strconv.ParseInt(part, 10, 32)
		if err != nil {
			return nil, cannot("user: " + user + ", as it takes only numbers")
		}
		ids[i] = &id
	}
	return &corev1.SecurityContext{RunAsUser: ids[0], RunAsGroup: ids[1]}, nil
}
