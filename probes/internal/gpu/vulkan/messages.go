//go:build linux

package vulkan

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"golang.org/x/sys/unix"
)

// messages collects what the loader, the layers and the drivers say. Vulkan has
// no other way to learn why a driver was passed over, or which one was taken.
type messages struct {
	mu     sync.Mutex
	errors []string
	// icd is the library of the driver behind the device, as its manifest names it.
	icd string
}

// usingDriver matches what the loader says when a device is created.
var usingDriver = regexp.MustCompile(`Using ".*" (?:with|using) driver:? "([^"]+)"`)

// messenger returns the description of a callback that feeds m.
func (m *messages) messenger() *debugUtilsMessengerCreateInfoEXT {
	return &debugUtilsMessengerCreateInfoEXT{
		sType:           typeMessenger,
		messageSeverity: severityInfo | severityWarning | severityError,
		messageType:     messageTypes,
		pfnUserCallback: purego.NewCallback(func(severity, _ uint32, data unsafe.Pointer, _ uintptr) uintptr {
			m.add(severity, strings.TrimSpace(unix.BytePtrToString((*debugUtilsMessengerCallbackDataEXT)(data).pMessage)))
			return 0
		}),
	}
}

// add also puts warnings and errors in the probe's log. A validation layer
// stops printing its own once there is a callback.
func (m *messages) add(severity uint32, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if match := usingDriver.FindStringSubmatch(text); match != nil {
		m.icd = match[1]
	}
	if severity == severityError && !slices.Contains(m.errors, text) {
		m.errors = append(m.errors, text)
	}
	switch severity {
	case severityError:
		fmt.Fprintln(os.Stderr, "Vulkan error:", text)
	case severityWarning:
		fmt.Fprintln(os.Stderr, "Vulkan warning:", text)
	}
}

// listen makes the callback last beyond the creation of the instance. The loader
// exports no function of an extension, so this one is called by its address.
func (vk api) listen(instance uintptr, messenger *debugUtilsMessengerCreateInfoEXT) error {
	const function = "vkCreateDebugUtilsMessengerEXT"
	address, err := vk.Value("vkGetInstanceProcAddr", instance, function)
	if err != nil || address == 0 {
		return err
	}
	status := gpu.CallAddress(function, address, instance, messenger, nil, new(uintptr))
	return vk.Check(function, int32(status))
}
