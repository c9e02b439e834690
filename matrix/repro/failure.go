package repro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// A failure is how to know the reported failure from any other.
type failure struct {
	// status is the exit status as a shell gives it, or 0 for any.
	status int
	// shown must match the output, and absent must not. They are expressions for
	// grep that can stand between single quotes.
	shown, absent string
	// hangs and silent mark the failures that leave no status and no message:
	// a program that does not end, and one that ends well with a wrong result.
	hangs, silent bool
}

// signals gives the shell's exit status for the ways in which people report a crash.
var signals = []struct {
	status int
	in     func(string) bool
}{
	{135, matches(`(?i)bus error|sigbus`)},
	{139, matches(`(?i)segmentation fault|segfault|sigsegv|signal \(?11\b|access_violation`)},
	{132, matches(`(?i)illegal instruction|sigill|invalid opcode`)},
	{136, matches(`(?i)sigfpe|floating point exception`)},
	{134, matches(`(?i)\babort|sigabrt|signal \(?6\b`)},
}

var (
	errorLine = matches(`^(?:[\w.]*(?:Error|Exception)\b.*: |ERROR: |(?:\S+: )?(?i:fatal|error)\b.*: |thread '.*' panicked at |what\(\): )`)
	// changing is what differs between machines and runs: paths, addresses, and what was redacted.
	changing = lazy.Regexp(`\S*/|\S*\\|0x[\da-fA-F]+|<\w+(?:-\d+)?>|\[hidden\]`)
	word     = lazy.Regexp(`[A-Za-z_][\w-]*`)
	// In a known message a number is a part of what was said.
	messageWord = lazy.Regexp(`\w+`)
	// A library or a symbol tells one error of the loader from another.
	loaded = lazy.Regexp(`\blib[\w-]+\.so\b|symbol: \w+`)
)

// failureIn works out the failure from pasted text.
func failureIn(text string, lines []paste.Line, found diagnose.Diagnosis) failure {
	switch found.Cause {
	case "":
		return failure{shown: stableWords(lastError(lines))}
	case "wrong-result":
		return failure{silent: true}
	case "host-out-of-memory":
		return failure{status: 137}
	case "crash", "crash-in-teardown", "illegal-instruction":
		for _, evidence := range []string{found.Evidence, text} {
			for _, signal := range signals {
				if signal.in(evidence) && (found.Cause != "crash-in-teardown" || !strings.Contains(strings.ToLower(found.Evidence), "driver shutting down")) {
					return failure{status: signal.status}
				}
			}
		}
	}
	return knownMessage(text, found)
}

// knownMessage returns the failure that the message behind a diagnosis shows.
// The rest of its line may be the reporter's own words, and does not count.
func knownMessage(text string, found diagnose.Diagnosis) failure {
	message := diagnose.Message(text)
	var shown strings.Builder
	for i, w := range messageWord().FindAllString(message, -1) {
		switch {
		case i == 0:
		case w[0] <= '9':
			shown.WriteString("[^0-9]*") // "Number of platforms 0" is not "Number of platforms 10".
		default:
			shown.WriteString(".*")
		}
		shown.WriteString(w)
	}
	f := failure{shown: shown.String()}
	switch {
	case strings.HasPrefix(message, "[opencl:"):
		// A list of devices has its CPUs in a good run too. What fails is that it has no more.
		f.absent = `:gpu|] gpu`
	case strings.Contains(message, "type") && strings.HasSuffix(message, "cpu"):
		f.absent = `(discrete|integrated|virtual)_?gpu`
	case strings.HasPrefix(message, "device #"), isAboutFallingBack(message):
		return failure{silent: true}
	}
	at := strings.Index(strings.ToLower(found.Evidence), message)
	for _, m := range loaded().FindAllStringIndex(found.Evidence, -1) {
		name := strings.TrimSuffix(strings.TrimPrefix(found.Evidence[m[0]:m[1]], "symbol: "), ".so")
		if m[1] <= at && found.Cause == "library-missing" {
			return failure{shown: name + ".*" + f.shown}
		} else if m[1]-len(name) >= at+len(message) && at >= 0 && strings.HasSuffix(message, "symbol:") {
			return failure{shown: f.shown + ".*" + name}
		}
	}
	return f
}

// isAboutFallingBack matches what people write, and no program prints.
var isAboutFallingBack = matches(`^f[ae]lls? back`)

// lastError returns the last line of output that looks like an error, or "".
func lastError(lines []paste.Line) string {
	for _, l := range slices.Backward(lines) {
		if code := l.Code(); errorLine(code) && l.StanceAt(0) < paste.SameMachine {
			return code
		}
	}
	return ""
}

// stableWords returns an expression for the first words of a line that another
// machine would print too.
func stableWords(line string) string {
	const most = 12
	words := slices.DeleteFunc(word().FindAllString(changing().ReplaceAllString(line, " "), -1), func(w string) bool {
		return strings.ContainsAny(w, "0123456789") && !strings.HasPrefix(w, "lib") && !strings.HasPrefix(w, "_")
	})
	return strings.Join(words[:min(len(words), most)], ".*")
}

// probeScript takes the commands that write the file "command", the test for the
// reported failure, and what to do after a success. Exit status 77 makes the
// check unsupported, so that another failure counts as neither red nor green.
// A missing program is such a failure, though a pipe can give it any status.
const probeScript = `dir=$(mktemp -d)
%s{ "${BASH:-sh}" -e "$dir/command" 2>&1 && echo 0 >"$dir/status" || echo $? >"$dir/status"; } | tee "$dir/output"
status=$(cat "$dir/status")
lacks_program() { grep -qE ': (command )?not found$' "$dir/output"; }
if %s; then
  exit $((status == 0 || status == 77 ? 1 : status))
elif [ "$status" != 0 ] || lacks_program; then
  echo "it failed, but not as reported: exit status $status"
  exit 77
fi
%s`

// probe returns an entry of a matrix's probes that runs the command.
func (f failure) probe(command string) string {
	var tests []string
	if f.status != 0 {
		tests = append(tests, fmt.Sprintf(`[ "$status" = %d ]`, f.status))
	}
	if f.shown != "" {
		tests = append(tests, `grep -qiE '`+f.shown+`' "$dir/output"`)
	}
	if f.absent != "" {
		tests = append(tests, `! grep -qiE '`+f.absent+`' "$dir/output"`)
	}
	comment, afterSuccess := "It is red only for the reported failure, and unsupported for any other.", ""
	switch {
	case f.hangs:
		tests = []string{"false"} // The timeout is the failure.
	case f.silent:
		tests, comment = []string{"false"}, "Only you can tell a wrong result from a right one: read its log, or give it an output to match."
		afterSuccess = "echo \"it ran, but nothing checked its result\"\nexit 77\n"
	case len(tests) == 0:
		tests, comment = []string{`[ "$status" != 0 ] && [ "$status" != 126 ] && [ "$status" != 127 ]`}, "The report shows no error, so any failure of the program is red."
	}
	if f.shown == "" && !f.hangs && !f.silent {
		tests = append(tests, "! lacks_program")
	}
	script := fmt.Sprintf(probeScript, reader.WriteFile(`"$dir/command"`, command), strings.Join(tests, " && "), afterSuccess)
	if file := missingFile(command); file != "" {
		comment += "\n# It needs " + file + ", which the report does not hold. If that is yours, add a mount and a workdir."
		script = fmt.Sprintf("[ -e %[1]s ] || { echo 'the cell has no %[1]s'; exit 77; }\n", file) + script
	} else if reader.WithoutFile(command) != command {
		script = "[ -w . ] || cd \"$(mktemp -d)\"\n" + script
	}
	return "# " + comment + "\n- name: reported\n  timeout: 10m\n  run: |\n" + indent(script, "    ")
}

var ownFile = lazy.Regexp(`^(\./\w[\w./-]*)|^\S+ (?:-\S+ )*(?:run )?(\w[\w./-]*\.(?:py|jl|js|ts|sh))(?: |$)`)

// missingFile returns the file that a command runs and does not write, or "".
func missingFile(command string) string {
	line := strings.ReplaceAll(reader.WithoutFile(command), "${{ matrix.bounds }}", "")
	if strings.HasPrefix(line, "cargo ") {
		return "Cargo.toml"
	}
	if m := ownFile().FindStringSubmatch(line); m != nil && !strings.HasPrefix(command, "cat >") {
		return m[1] + m[2]
	}
	return ""
}
