package wire

import (
	"io/fs"
	"time"
)

// UnpackCommand is the argument with which the agent receives files instead of requests.
const UnpackCommand = "unpack"

// A Request has exactly one field set.
type Request struct {
	Hello *Hello `json:"hello,omitempty"`
	Step  *Step  `json:"step,omitempty"`
	// Survey holds patterns of files to describe.
	Survey []string `json:"survey,omitempty"`
	// Artifacts holds patterns of files to send. Replies with a Piece come
	// first, and then one with LeftOut.
	Artifacts []string `json:"artifacts,omitempty"`
	// Packages asks for the software that is installed.
	Packages bool `json:"packages,omitempty"`
	// Exported asks for the variables that steps have written to $GPUMATRIX_ENV.
	Exported bool `json:"exported,omitempty"`
	// Kept asks for the files in the folder that KeepDirEnv names.
	Kept bool `json:"kept,omitempty"`
	// Shell is answered by any number of replies with Printed, and then one
	// with an Outcome. Meanwhile the host may send Keys, which get no answer.
	Shell *Shell `json:"shell,omitempty"`
	Keys  *Keys  `json:"keys,omitempty"`
	Bye   bool   `json:"bye,omitempty"`
}

// A Reply has the field set that answers its Request, or else Error.
type Reply struct {
	Error   string            `json:"error,omitempty"`
	Facts   map[string]string `json:"facts,omitempty"`
	Outcome *Outcome          `json:"outcome,omitempty"`
	Files   []File            `json:"files,omitempty"`
	Kept    map[string][]byte `json:"kept,omitempty"`
	Printed []byte            `json:"printed,omitempty"`
	Bye     bool              `json:"bye,omitempty"`

	Exported map[string]*string `json:"exported,omitempty"`
	Packages []Package          `json:"packages,omitempty"`
	Piece    *Piece             `json:"piece,omitempty"`
	// LeftOut says which artifacts were not sent, and why.
	LeftOut []string `json:"left_out,omitempty"`
}

// Hello sets up what all steps share. It is answered with facts.
type Hello struct {
	// Env is laid over the agent's own environment; nil removes a variable.
	Env map[string]*string `json:"env,omitempty"`
	// Secrets holds the values to mask in the output of steps.
	Secrets []string          `json:"secrets,omitempty"`
	Kept    map[string][]byte `json:"kept,omitempty"`
	// Entrypoint is a command through which each step is started.
	Entrypoint []string `json:"entrypoint,omitempty"`
	Ulimits    []Ulimit `json:"ulimits,omitempty"`
}

// A Ulimit is a limit on a resource such as memlock, in which -1 means unlimited.
type Ulimit struct {
	Name       string
	Soft, Hard int64
}

// A Step is one process to run. Exactly one of its first four fields is set.
type Step struct {
	// Worker holds the worker's arguments.
	Worker []string `json:"worker,omitempty"`
	// ABI holds the name of a type and two files.
	ABI    []string `json:"abi,omitempty"`
	Script string   `json:"script,omitempty"`
	Argv   []string `json:"argv,omitempty"`

	Env     map[string]*string `json:"env,omitempty"`
	Timeout time.Duration      `json:"timeout"`
	// Match is a regular expression to look for in all of the output.
	Match string `json:"match,omitempty"`
	// JUnit holds patterns of the reports that the command writes.
	JUnit []string `json:"junit,omitempty"`
	// Watch asks which devices and GPU libraries its processes use.
	Watch bool `json:"watch,omitempty"`
	// Live asks for its output while it runs, in replies with Printed.
	Live bool `json:"live,omitempty"`
}

// An Outcome is what the agent saw of a step. The host does the judging.
type Outcome struct {
	// NotStarted says why there was no process, or which program a shell did not find.
	NotStarted string `json:"not_started,omitempty"`
	// ExitCode is nil unless the process exited by itself.
	ExitCode *int   `json:"exit_code,omitempty"`
	Signal   string `json:"signal,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
	// OOMKills counts what the kernel killed in the agent's cgroup meanwhile.
	OOMKills int `json:"oom_kills,omitempty"`
	// Unkillable means that processes survived SIGKILL, as in a hung driver.
	Unkillable bool          `json:"unkillable,omitempty"`
	Elapsed    time.Duration `json:"elapsed"`

	// Output is capped and masked. It need not be UTF-8.
	Output  []byte `json:"output,omitempty"`
	Matched bool   `json:"matched,omitempty"`

	// Cases is nil unless all of the step's JUnit reports were read.
	Cases *Cases `json:"cases,omitempty"`
	// Unusable says why a report, or another file that the command was to write,
	// could not be used or is not whole.
	Unusable string `json:"unusable,omitempty"`
	// NothingRan is a test runner's closing line, if no test passed or failed.
	NothingRan string `json:"nothing_ran,omitempty"`
	// Used is set if the step was watched.
	Used *Usage `json:"used,omitempty"`

	// Notes is all that a built-in probe said, folded into one.
	Notes Note `json:"notes"`
}

// A File is what a survey found at one path.
type File struct {
	Path string `json:"path"`
	// Mode and GID are those of what the path leads to, if it is a link.
	Mode fs.FileMode `json:"mode"`
	GID  int         `json:"gid"`
	// Link is the text of a symbolic link.
	Link string `json:"link,omitempty"`
	// Content is the start of a regular file.
	Content []byte `json:"content,omitempty"`
	// Denied marks a device node that the agent may not open.
	Denied bool `json:"denied,omitempty"`
}

// Shell starts a shell for a person, on a terminal if it has a Size.
type Shell struct {
	Size *Size              `json:"size,omitempty"`
	Env  map[string]*string `json:"env,omitempty"`
}

// Size is that of a terminal.
type Size struct {
	Columns uint16 `json:"columns"`
	Rows    uint16 `json:"rows"`
}

// Keys is input for a shell: something typed, a new size, or its end.
type Keys struct {
	Typed []byte `json:"typed,omitempty"`
	Size  *Size  `json:"size,omitempty"`
	End   bool   `json:"end,omitempty"`
}
