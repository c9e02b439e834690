package diagnose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These are the conditions under which an ambiguous message decides a cause.

func containsAny(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

func onLine(m match, words ...string) bool {
	return containsAny(m.before(), words...) || containsAny(m.after(), words...)
}

// onAMD holds where HIP speaks in CUDA's words, as ports of CUDA code do.
func onAMD(m match) bool {
	return onLine(m, "hip error", "hiperror", "rocm") ||
		m.doc.has("rocm device", "gfx9", "gfx1", "hipblas", "/opt/rocm", "radeon rx") && !m.doc.has("geforce", "nvidia-smi")
}

func atInitialisation(m match) bool {
	return onLine(m, "cudagetdevicecount", "cuinit", "initializ", "initialis")
}

func withManagedMemory(m match) bool {
	return m.doc.has("prefetch", "managed memory", "mallocmanaged", "allocmanaged", "managed_memory", "memadvise")
}

func withSignal(m match) bool {
	return m.doc.has("signal ", "signal:", "sigsegv", "sigbus", "sigabrt", "segmentation fault", "segfault", "bus error")
}

// Error 2 from the first call is a failed start, not a full device.
func afterInitialisation(m match) bool { return !onLine(m, "cudagetdevicecount", "cuinit") }

func fromGPU(m match) bool {
	return afterInitialisation(m) && containsAny(m.before(), "cuda error", "cuda runtime error", "hip error", "rocm error", "resource_exhausted", "resource exhausted")
}

func unreadable(m match) bool { return strings.Contains(m.before(), "cannot read") }

func fromLoader(m match) bool { return strings.Contains(m.after(), "not found") }

// Frameworks warn of every optional library that they fail to load.
func notWarning(m match) bool {
	return !containsAny(m.before(), "warn", "info:", "could not load dynamic library", "dso_loader", "libtpu", "net/plugin")
}

// aloneOnLine also accepts the shell's own form, "line 3: 812 Killed python".
func aloneOnLine(m match) bool {
	before := strings.TrimRight(m.before(), " >`")
	if before == "" {
		return strings.Trim(m.after(), " `") == ""
	}
	return isDigit(before[len(before)-1]) && strings.Contains(before, ": line ")
}

// notDenied rejects everyday words where a writer denies them.
func notDenied(m match) bool {
	before := m.before()
	for _, denial := range []string{"no ", "not ", "not a ", "n't ", "n't a ", "never ", "without ", "without a ", "no longer "} {
		if strings.HasSuffix(" "+before, " "+denial) || strings.HasPrefix(denial, "n't") && strings.HasSuffix(before, denial) {
			return false
		}
	}
	return true
}

func notCollector(m match) bool {
	return notDenied(m) && !strings.HasPrefix(strings.TrimLeft(m.after(), " -_"), "collect")
}

// isNoun tells "the buffer holds zeros" from a call of zeros().
func isNoun(m match) bool {
	after := m.after()
	return strings.HasSuffix(m.before(), " ") && !strings.HasSuffix(m.before(), "calling ") && notDenied(m) &&
		(after == "" || strings.ContainsRune(" .,;", rune(after[0])))
}

// withoutGPU holds for a line of sycl-ls whose list has no GPU.
func withoutGPU(m match) bool {
	const longestList = 16
	for _, step := range []int{-1, 1} {
		for i, n := m.lineIndex(), 0; i >= 0 && i < len(m.doc.lines) && n < longestList; i, n = i+step, n+1 {
			line := m.doc.line(i)
			if containsAny(line, ":gpu:", ":gpu]", "] gpu") {
				return false
			}
			if line != "" && !containsAny(line, ":cpu", ":acc", ":fpga", ":host", "] cpu", "] acc", "] host") {
				break
			}
		}
	}
	return true
}

// onlyCPUs holds for a list of `clinfo -l` in a text that looks for a GPU there.
func onlyCPUs(m match) bool {
	const longestList = 16
	seen := 0
	for device := range m.doc.matches("device #") {
		if seen++; seen > longestList || !containsAny(device.after(), "cpu", "processor", "core(tm)", "fpga", "pthread", "llvmpipe") {
			return false
		}
	}
	return m.doc.has("gpu")
}

func fromContainerToolkit(m match) bool { return strings.Contains(m.before(), "device error") }

func notPermitted(m match) bool { return strings.Contains(m.after(), "operation not permitted") }

func fileExists(m match) bool { return strings.Contains(m.after(), "file exists") }

// CUDA has an error of its own, "an illegal instruction was encountered".
func onCPU(m match) bool { return notDenied(m) && !strings.HasPrefix(m.after(), " was encountered") }

func inContainer(m match) bool {
	return m.doc.has("docker", "podman", "container", "kubernetes", "apptainer")
}

// onlySoftwareVulkan holds if no Vulkan device in the text is a GPU, so that
// lavapipe has taken over.
func onlySoftwareVulkan(m match) bool {
	return !m.doc.has("discrete_gpu", "integrated_gpu", "virtual_gpu", "discretegpu", "integratedgpu")
}

var (
	driverMaximum = regexp.MustCompile(`(?:cuda (?:umd )?version ?: ?|cuda driver (?:version:? )?|supports (?:up to )?cuda )(1\d)\.(\d)\b`)
	cudaRelease   = regexp.MustCompile(`(?:cuda[ :-]*(?:runtime |toolkit |compilation tools, release |used to build pytorch: )?|\+cu)(1\d)\.?(\d)\b`)
)

// toolkitIsNewer holds if the text names a newer CUDA than the driver supports.
// Without that, a rejected kernel image may as well be a damaged file.
func toolkitIsNewer(m match) bool {
	if m.doc.newerToolkit == nil {
		driver := newestRelease(driverMaximum, m.doc.flat)
		m.doc.newerToolkit = new(driver > 0 && newestRelease(cudaRelease, m.doc.flat) > driver)
	}
	return *m.doc.newerToolkit
}

// newestRelease returns the highest version that the pattern finds, with 12.4 as 124.
func newestRelease(pattern *regexp.Regexp, text string) (newest int) {
	for _, m := range pattern.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(m[1] + m[2]) // The pattern matches only digits.
		newest = max(newest, n)
	}
	return newest
}
