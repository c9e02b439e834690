package results

// Used is what the processes of one check were seen to use. A nil list means
// that it could not be observed, and an empty one that they used none.
type Used struct {
	// Devices holds the paths of the device nodes that they opened.
	Devices []string `json:"devices,omitzero" public:"text"`
	// Libraries holds the paths of the GPU libraries that they loaded, in the
	// same form as Facts.Libraries.
	Libraries []string `json:"libraries,omitzero" public:"text"`
	// Other holds those of Libraries that are a runtime which init did not load.
	Other []string `json:"other,omitempty" public:"text"`
	// None means that they were seen not to use the device that init opened.
	None bool `json:"none,omitempty" public:"as-is"`
}

// A Package is software that was installed in a cell when its setup had run.
type Package struct {
	// Manager is dpkg, rpm, conda or pip.
	Manager string `json:"manager"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

// An Audit is a prediction from the user's compiled files. It is also among the
// cell's checks: as a Predicted failure if it condemns the cell, and else as not run.
type Audit struct {
	// Verdict is cannot, partial, jit, clear or unknown.
	Verdict string `json:"verdict" public:"as-is"`
	Reason  string `json:"reason,omitempty" public:"text"`
}
