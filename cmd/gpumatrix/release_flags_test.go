package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestTheReleasedCommandsAndFlagsStillExist(t *testing.T) {
	const description = "testdata/releases/flags.txt"
	current := commandLines(newRoot())
	if *recordRelease {
		putText(t, description, strings.Join(current, ""))
	}
	for line := range strings.Lines(getText(t, description)) {
		if !slices.Contains(current, line) {
			t.Errorf("this is gone or has changed since the release: %s", line)
		}
	}
}

// commandLines describes each command, flag and short flag on a line of its
// own, so that one that is added changes no other line.
func commandLines(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath() + "\n"}
	describe := func(f *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s, default %q\n", cmd.CommandPath(), f.Name, f.Value.Type(), f.DefValue))
		if f.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s -%s is --%s\n", cmd.CommandPath(), f.Shorthand, f.Name))
		}
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
	for _, child := range cmd.Commands() {
		lines = append(lines, commandLines(child)...)
	}
	return lines
}
