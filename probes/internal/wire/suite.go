package wire

// Cases holds the cases of a check's JUnit reports, in written order. An id is
// "classname::name", and may come more than once.
type Cases struct {
	Passed  []string `json:"passed,omitempty"`
	Failed  []Case   `json:"failed,omitempty"`
	Skipped []Case   `json:"skipped,omitempty"`
	// IDBytes is the length of all the ids, for their reader's limit.
	IDBytes int `json:"-"`
}

// A Case is a test that failed or was skipped.
type Case struct {
	ID      string `json:"id"`
	Message string `json:"message,omitempty"`
}

// Usage holds the paths of the GPU devices that a step's processes opened, and
// of the GPU libraries that they loaded.
type Usage struct {
	Devices   []string `json:"devices,omitempty"`
	Libraries []string `json:"libraries,omitempty"`
	// OnlyListed holds those of them that only a program such as nvidia-smi had.
	OnlyListed []string `json:"only_listed,omitempty"`
	// These say that a list is complete. If not, what it lacks may still have been used.
	AllDevices   bool `json:"all_devices,omitempty"`
	AllLibraries bool `json:"all_libraries,omitempty"`
}

// A Package is installed software.
type Package struct {
	Manager string `json:"manager"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

// A Piece is the next part of an artifact. Every file ends with an empty one.
type Piece struct {
	Path string `json:"path"`
	Data []byte `json:"data,omitempty"`
}

// These limits hold for the artifacts of one check together.
const (
	MaxArtifactBytes = 512 << 20
	MaxArtifacts     = 1000
)
