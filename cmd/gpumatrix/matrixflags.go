package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix"
)

const defaultMatrixFile = "matrix.yaml"

// matrixFlags are the flags of every command that reads a matrix.
type matrixFlags struct {
	file    string
	options matrix.Options
}

// addMatrixFlags adds --file and --hosts.
func addMatrixFlags(cmd *cobra.Command) *matrixFlags {
	f := new(matrixFlags)
	cmd.Flags().StringVarP(&f.file, "file", "f", defaultMatrixFile, "the matrix `FILE`")
	cmd.Flags().StringVar(&f.options.HostsFile, "hosts", "", "take the hosts from `FILE` in place of the matrix's own")
	// These fail only for a flag that does not exist.
	_ = cmd.MarkFlagFilename("file", "yaml", "yml")
	_ = cmd.MarkFlagFilename("hosts", "yaml", "yml")
	return f
}

// load reads the matrix, and prints its warnings or problems. With no --file and
// no matrix.yaml it gives the default matrix, whose Path is empty.
func (f *matrixFlags) load(cmd *cobra.Command) (*matrix.Matrix, error) {
	var m *matrix.Matrix
	err := untilSignal(cmd.Context(), func() (err error) {
		m, err = f.read(cmd)
		return err
	})
	if err != nil {
		return nil, printProblems(cmd, err)
	}
	for _, warning := range m.Warnings {
		warning.Message = "warning: " + warning.Message
		fmt.Fprintln(cmd.ErrOrStderr(), warning)
	}
	return m, nil
}

// withMatrix returns the RunE of a command that starts by loading the matrix.
func (f *matrixFlags) withMatrix(run func(*matrix.Matrix) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		m, err := f.load(cmd)
		if err != nil {
			return err
		}
		return run(m)
	}
}

func (f *matrixFlags) read(cmd *cobra.Command) (*matrix.Matrix, error) {
	if _, err := os.Lstat(f.file); !errors.Is(err, fs.ErrNotExist) {
		return matrix.Load(f.file, f.options)
	}
	if cmd.Flags().Changed("file") {
		return nil, fmt.Errorf("there is no file %s; 'gpumatrix init' writes one to start from", f.file)
	}
	// Running the default in place of a misnamed file could pass for its result.
	for _, misnamed := range []string{"matrix.yml", "matrix.yaml.txt", "gpumatrix.yaml", "gpumatrix.yml"} {
		if _, err := os.Stat(misnamed); err == nil {
			return nil, fmt.Errorf("there is no %s, but there is %s; rename it, or pass -f %[2]s", defaultMatrixFile, misnamed)
		}
	}
	return matrix.Default(".", f.options)
}

// printProblems starts each of a matrix's problems on a line of its own, where
// editors look for FILE:LINE:COLUMN, and returns a summary. It passes any other
// error through.
func printProblems(cmd *cobra.Command, err error) error {
	problems, ok := errors.AsType[matrix.Problems](err)
	if !ok {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), problems)
	if len(problems) == 1 {
		return errors.New("found 1 problem")
	}
	return fmt.Errorf("found %d problems", len(problems))
}

// selectionFlags choose some of a matrix's cells.
type selectionFlags struct {
	only  []string
	shard string
}

// addSelection adds --pairwise, --only and --shard.
func (f *matrixFlags) addSelection(cmd *cobra.Command) *selectionFlags {
	s := new(selectionFlags)
	cmd.Flags().BoolVar(&f.options.Pairwise, "pairwise", false, "keep only enough cells to cover every pair of axis values")
	cmd.Flags().StringArrayVar(&s.only, "only", nil, "keep the cells with `AXIS=VALUE`, or the cell with this id; may be repeated")
	cmd.Flags().StringVar(&s.shard, "shard", "", "keep part `I/N` of N even parts, counting from 1")
	return s
}

// cells returns the ids of the chosen cells.
func (s *selectionFlags) cells(m *matrix.Matrix) (map[string]bool, matrix.Shard, error) {
	shard, err := matrix.ParseShard(s.shard)
	if err != nil {
		return nil, shard, fmt.Errorf("--shard: %w", err)
	}
	selected, err := m.Select(s.only, shard)
	if err != nil {
		return nil, shard, fmt.Errorf("--only: %w", err)
	}
	return selected, shard, nil
}
