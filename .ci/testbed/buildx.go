package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// InstallBuildx gives the docker command its BuildKit plugin, in the folder
// that DOCKER_CONFIG names. Its builds get no network: a test daemon has no
// bridge, and BuildKit fails where the classic builder goes without.
func InstallBuildx(t testing.TB, config string) {
	t.Helper()
	docker, err := exec.LookPath("docker")
	Must(t, err)
	bin := t.TempDir()
	writeScript(t, filepath.Join(bin, "docker"), fmt.Sprintf(`[ "$1" != build ] || set -- "$@" --network=none
exec %q "$@"`, docker))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	plugin := filepath.Join(Conda(t, "docker-buildx=0.34.1"), "bin", "docker-buildx")
	Must(t, os.MkdirAll(filepath.Join(config, "cli-plugins"), 0o755))
	Must(t, os.Symlink(plugin, filepath.Join(config, "cli-plugins", "docker-buildx")))
}
