package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "gpumatrix",
		Short:         "Test a matrix of GPU environments and show which ones work",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	addGroup(root, "Running a matrix", newRun(), newPlan(), newInit(), newDoctor())
	addGroup(root, "Checking a release", newAudit())
	addGroup(root, "Reading results", newReport(), newLogs(), newMerge(), newDiff())
	addGroup(root, "Finding a cause", newCapture(), newRepro(), newDiagnose(), newExplain(), newBisect(), newScript(), newShell())
	root.AddCommand(newProbes(), newImages(), newClean(), newSchema(), newVersion())
	return root
}

// refuseUnknownTopics makes "help X" and "completion X" bad usage for an X that
// does not exist. Cobra's own would print help and succeed, and a script would
// save that as its completions.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.RunE = func(*cobra.Command, []string) error { return nil }
			cmd.Args = func(*cobra.Command, []string) error {
				return errors.New("name a shell: bash, fish, powershell or zsh")
			}
		}
	}
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	out := &watchedWriter{Writer: stdout}
	if file, ok := stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		root.SetOut(file) // Commands know a terminal by its type.
	} else {
		root.SetOut(out)
	}
	root.SetErr(stderr)
	refuseUnknownTopics(root)
	err := root.ExecuteContext(ctx)
	if err == nil {
		err = out.err
	}
	if err == nil {
		return exitOK
	}
	code := exitUsage
	if exit, ok := errors.AsType[*exitError](err); ok {
		code, err = exit.code, exit.err
	}
	if ctx.Err() != nil {
		code = exitInterrupted
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(stderr, "gpumatrix:", err)
	}
	return code
}
