package engine

import "github.com/gpumatrix/gpumatrix/probes"

// Where a container finds what its engine gives it.
const (
	// ProgramsDir holds Spec.Programs, read-only.
	ProgramsDir = "/.gpumatrix/bin"
	AgentPath   = ProgramsDir + "/" + probes.AgentFile
	// ScratchDir is the agent's argument. Any user may write to it and run programs from it.
	ScratchDir = "/.gpumatrix/scratch"
)

// The labels of containers, volumes and Jobs.
const (
	// OwnerLabel names the process that made one, for a Sweeper.
	OwnerLabel = "gpumatrix.owner"
	CellLabel  = "gpumatrix.cell"
)
