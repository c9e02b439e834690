package scrub

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

var (
	secretNames = lazily(`(?i)TOKENS?($|_)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|APIKEY|(^|_)(KEY|PASS|PWD|PAT|AUTH|DSN)($|_)`)
	// The GPU vendors' own variables are often what a report is about.
	gpuNames = lazily(`^(CUDA|NVIDIA|NCCL|HSA|HIP|ROCM|ROCR|AMD|POCL|OCL|RUSTICL|ZE|SYCL|ONEAPI|VK|MESA)_`)
	// These are the tokens of GitHub, GitLab, Hugging Face, PyPI, Slack and AWS.
	tokens = lazily(`\b(?:gh[pousr]_|github_pat_|glpat-|hf_|pypi-|xox[abprs]-)[\w-]*[A-Za-z0-9]{20}[\w-]*|\bAKIA[A-Z0-9]{16}\b`)
)

// Variable learns the value of an environment variable as a secret if its name
// says that it is one. A long value is taken for one too, unless the variable is
// a GPU vendor's, or the value is a path or a label that readers need.
func (s *Scrubber) Variable(name, value string, isLabel bool) {
	// A shorter value, such as "1" or "off", is a switch.
	const shortestSecret, shortestUnnamed = 4, 12
	named := len(value) >= shortestSecret && secretNames().MatchString(name) && value != "true" && value != "false"
	if named || len(value) >= shortestUnnamed && !isLabel && value[0] != '/' && !gpuNames().MatchString(name) {
		if s.secrets == nil {
			s.secrets = map[string]bool{}
		}
		s.secrets[value], s.secretReplacer = true, nil
	}
}

func (s *Scrubber) replaceSecrets(text string) string {
	if s.secretReplacer == nil {
		var pairs []string
		for _, secret := range slices.SortedFunc(maps.Keys(s.secrets), longestFirst) {
			pairs = append(pairs, secret, "<secret>")
		}
		s.secretReplacer = strings.NewReplacer(pairs...)
	}
	text = s.secretReplacer.Replace(text)
	if containsAny(text, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "hf_", "pypi-", "xox", "AKIA") {
		text = tokens().ReplaceAllString(text, "<secret>")
	}
	return text
}

// longestFirst keeps a short text from being replaced inside a longer one.
func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
