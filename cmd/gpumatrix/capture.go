package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix/repro"
)

func newCapture() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture [flags] -- COMMAND...",
		Short: "Record a failing command for a bug report",
		Long: `Capture runs a command here, and saves how it ended with the machine, the packages
and the GPU libraries that it loaded. Secrets and names are removed. Give the file
to repro. The exit code is 0 if the file was saved.`,
		Example: `  gpumatrix capture -o bug.json --with-script -- python train.py`,
	}
	var options repro.CaptureOptions
	flags := cmd.Flags()
	flags.SetInterspersed(false) // The command's flags are its own.
	out := flags.StringP("out", "o", "capture.json", "write `FILE`, which must not exist")
	flags.DurationVar(&options.Timeout, "timeout", 10*time.Minute, "record the command as hanging after this long")
	flags.StringVar(&options.Image, "image", "", "record that this container was started from `IMAGE`")
	flags.StringSliceVar(&options.Env, "env", nil, "also record the variable `NAME`")
	flags.BoolVar(&options.WithScript, "with-script", false, "also save the source file that the command names")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the command that fails, as in: gpumatrix capture -- python train.py")
		}
		if options.Timeout <= 0 {
			return errors.New("--timeout must be above zero")
		}
		// The command may run for long, so a file that cannot be written is refused first.
		if _, err := os.Lstat(*out); err == nil {
			return fmt.Errorf("%s exists already; remove it, or give --out another name", *out)
		}
		trial, err := os.CreateTemp(filepath.Dir(*out), ".gpumatrix")
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", *out, err)
		}
		if err := errors.Join(trial.Close(), os.Remove(trial.Name())); err != nil {
			return err
		}
		options.Argv, options.Output = args, cmd.ErrOrStderr()
		file, summary, err := repro.Capture(cmd.Context(), options)
		if err != nil {
			return err
		}
		if err := writeNewFile(*out, file); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "\nSaved %s (%d KB), which holds:\n%s\nTokens, names and home paths were removed by rules. Read the file before you attach it.\n",
			*out, (len(file)+999)/1000, summary)
		return nil
	}
	return cmd
}
