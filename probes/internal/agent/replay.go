//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes"
)

// replay plays the host's part for a stand-alone script, with a second copy of
// this program as the agent.
func replay(scratch string) (passed bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return false, err
	}
	text, err := os.ReadFile(filepath.Join(filepath.Dir(self), probes.ReplayFile))
	if err != nil {
		return false, err
	}
	var job probes.Replay
	if err := json.Unmarshal(text, &job); err != nil {
		return false, err
	}
	secrets, input := map[string]string{}, bufio.NewReader(os.Stdin)
	for _, name := range job.Launch.Secrets {
		value, err := input.ReadString(0)
		if err != nil {
			return false, fmt.Errorf("reading the secret %s: %w", name, err)
		}
		secrets[name] = strings.TrimSuffix(value, "\x00")
	}

	agent := exec.Command(self, scratch)
	agent.Stderr = os.Stderr
	requests, inErr := agent.StdinPipe()
	replies, outErr := agent.StdoutPipe()
	if err := errors.Join(inErr, outErr, agent.Start()); err != nil {
		return false, err
	}
	passed, err = job.Run(struct {
		io.Reader
		io.Writer
	}{replies, requests}, secrets, os.Stdout)
	_ = requests.Close() // The end of its input ends the agent, if nothing else has.
	return passed, errors.Join(err, agent.Wait())
}
