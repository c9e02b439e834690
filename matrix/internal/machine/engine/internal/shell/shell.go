// Package shell helps an engine write the part of a stand-alone script that
// starts a cell. A stored run may come from a stranger, so all of its text must
// go through Quote.
//
// The script has made the folder "$work". Its subfolder bin holds the agent, and
// its function secrets prints what the agent must be given as input.
package shell

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// Replay is the command that runs the cell's checks inside a container.
const Replay = engine.AgentPath + " " + probes.ReplayCommand + " " + engine.ScratchDir

// A Script is a shell script that is being written.
type Script struct{ strings.Builder }

// Quote makes each text one word of the shell.
func Quote(texts ...string) string {
	// A shell drops NUL, which could join two pieces into a here-document's end.
	return strings.ReplaceAll(shellescape.QuoteCommand(texts), "\x00", "")
}

// Line adds a line. Its arguments must be quoted already.
func (s *Script) Line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// File writes a file into "$work". The content must be JSON, no line of which
// can end the here-document.
func (s *Script) File(name string, content []byte) {
	s.Line("cat >\"$work/%s\" <<'END'\n%s\nEND", name, content)
}

// A Command is one command, which is written with an option to a line.
type Command []string

// Option adds a flag with each of the values that are not empty.
func (c *Command) Option(flag string, values ...string) {
	for _, value := range values {
		if value != "" {
			*c = append(*c, flag+" "+Quote(value))
		}
	}
}

// Mounts adds a flag in the form SOURCE:TARGET:MODE for the agent's folder and
// for each mount, after adding the lines that make the copies.
func (s *Script) Mounts(c *Command, flag string, mounts []results.Mount) {
	*c = append(*c, flag+` "$work/bin":`+engine.ProgramsDir+":ro")
	for i, mount := range mounts {
		source, mode := Quote(mount.Source), mount.Mode
		if mode == engine.Copy {
			source, mode = s.Copy(mount.Source, fmt.Sprint("copy", i)), engine.ReadWrite
		}
		*c = append(*c, flag+" "+source+Quote(":"+mount.Target+":"+mode))
	}
}

// Copy adds a line that copies a path into "$work" for any user to write, and
// returns the copy's path as a word.
func (s *Script) Copy(source, name string) string {
	made := `"$work/` + name + `"`
	s.Line("cp -RpH -- %s %s; chmod -R a+rwX %[2]s", Quote(source), made)
	return made
}

// CleanEnv starts a command that inherits only the named variables.
func CleanEnv(names []string) Command {
	c := Command{"env -i"}
	for _, name := range names {
		c = append(c, fmt.Sprintf(`${%s+"%[1]s=$%[1]s"}`, name))
	}
	return c
}

// Run adds the command that starts the agent, with the secrets as its input.
func (s *Script) Run(c Command) { s.Line("secrets | %s", strings.Join(c, " \\\n  ")) }
