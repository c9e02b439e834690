here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
export GPUMATRIX_KEEP="$scratch"
if [ -d "${GPUMATRIX_DRIVER_PATH:-}" ]; then export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$GPUMATRIX_DRIVER_PATH"; fi
failed=0
shell='sh -ec'
if (set -o pipefail) 2>/dev/null; then shell='sh -eo pipefail -c'; fi
if command -v bash >/dev/null; then shell='bash -eo pipefail -c'; fi
syntax=-E
if echo 1 | grep -Pq '\d' 2>/dev/null; then syntax=-P; fi
# The worker names glibc's loader, and starts on musl through musl's own.
loader=
if ! ls /lib*/ld-linux* >/dev/null 2>&1; then loader=$(ls /lib/ld-musl-* 2>/dev/null); fi

# check NAME SECONDS PATTERN COMMAND...
check() {
	name=$1 seconds=$2 pattern=$3
	shift 3
	cache=$(mktemp -d "$scratch/cache.XXXXXX")
	if command -v timeout >/dev/null; then set -- timeout -s KILL "$seconds" "$@"; fi
	XDG_CACHE_HOME=$cache CUDA_CACHE_PATH=$cache "$@" </dev/null >"$scratch/output" 2>&1 3>"$scratch/notes"
	code=$?
	cat "$scratch/output"
	said=$(sed -n 's/.*"verdict":{"status":"\([a-z]*\)".*/\1/p' "$scratch/notes")
	if [ "$code" -gt 128 ]; then
		verdict="killed by SIG$(kill -l $((code - 128)))"
	elif [ "$code" = 77 ]; then
		verdict=unsupported
	elif [ "$code" != 0 ]; then
		verdict="fail: exit status $code"
	elif [ -s "$scratch/notes" ]; then
		verdict=${said:-"fail: it ended with no verdict"}
	elif [ -n "$pattern" ] && ! grep -q "$syntax" -e "$pattern" "$scratch/output"; then
		verdict="fail: the output does not match"
	else
		verdict=pass
	fi
	printf '== %s: %s\n' "$name" "$verdict"
	[ "$verdict" = pass ] || [ "$verdict" = unsupported ] || failed=1
	[ "$verdict" = pass ]
}

# repeatedly N COMMAND...
repeatedly() {
	left=$1 worst=0
	shift
	while [ "$left" -gt 0 ]; do
		"$@" || worst=1
		left=$((left - 1))
	done
	return $worst
}
