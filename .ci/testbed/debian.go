package testbed

import (
	"slices"
	"testing"
)

// unpackScript uses this machine's mirror with an apt of its own.
const unpackScript = `
cd "$1" && suite=$2 && shift 2
apt=$(mktemp -d) && trap 'rm -rf "$apt"' EXIT
mkdir -p "$apt/lists/partial" "$apt/parts"
mirror() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | grep -m 1 '^http'; }
mirror >/dev/null || apt-get -qq update
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages] $(mirror) $suite main non-free" >"$apt/sources.list"
get() {
	apt-get -qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts="$apt/parts" \
		-o Dir::State::Lists="$apt/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$apt" \
		-o APT::Sandbox::User="$(id -un)" -o APT::Update::Error-Mode=any "$@"
}
get update
get download "$@"
# rocBLAS comes with 1.7 GB of kernels that only a GPU could use.
for file in *.deb; do dpkg-deb --fsys-tarfile "$file" | tar -x --exclude='*/rocblas/*/library' && rm "$file" || exit; done
`

// Unpacked returns a folder that holds the files of some packages of a Debian
// release, without their dependencies. Installing a GPU runtime instead would
// change what every other test finds on this machine.
func Unpacked(t testing.TB, suite string, packages ...string) string {
	t.Helper()
	Need(t, "apt-get", "dpkg-deb")
	return Cached(t, "unpacked-"+suite+"-"+Key(packages...), func(dir string) error {
		return Command("sh", slices.Concat([]string{"-ec", unpackScript, "sh", dir, suite}, packages)...)
	})
}
