package run

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// compiledFile names the cache of what the worker compiled in the attempt's image,
// or is empty if it compiles nothing. The cache only saves time, so that its
// errors do not count.
func (a *attempt) compiledFile() string {
	cache, err := os.UserCacheDir()
	if err != nil || a.fit.Backend != matrix.BackendSYCL {
		return ""
	}
	// Setup may be what installs the compiler.
	setup, _ := json.Marshal(a.job.plan.Setup)
	key := sha256.Sum256(fmt.Appendln(setup, a.image.ID, a.site.info.Machine))
	return filepath.Join(cache, "gpumatrix", "compiled", fmt.Sprintf("%x.json", key[:12]))
}

func (a *attempt) loadCompiled() map[string][]byte {
	var kept map[string][]byte
	if content, err := os.ReadFile(a.compiledFile()); err != nil || json.Unmarshal(content, &kept) != nil {
		return nil
	}
	return kept
}

func (a *attempt) saveCompiled() error {
	file := a.compiledFile()
	if file == "" {
		return nil
	}
	return a.agent.Ask(func() error {
		kept, err := a.agent.Session.Kept()
		if content, _ := json.Marshal(kept); len(kept) > 0 && os.MkdirAll(filepath.Dir(file), 0o755) == nil {
			_ = os.WriteFile(file, content, 0o600) // A torn file does not parse.
		}
		return err
	})
}
