//go:build linux

package gpu

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
)

// A Library is a loaded shared library. Its functions are bound by name on
// first use, and each call is announced.
//
// An argument is an integer or a bool; a pointer or a slice, which C may use
// until the call returns; a string, passed with a NUL; or nil. Floats and
// structs cannot be passed by value.
type Library struct {
	// Explain gives the meaning of a status code. Set it before the first call.
	Explain func(status int32) Code

	name    string
	handle  uintptr
	symbols sync.Map
}

// Has reports whether the library, or one that it depends on, has the function.
func (l *Library) Has(function string) bool {
	_, err := l.symbol(function)
	return err == nil
}

// Call calls a function that returns a 32-bit status, of which 0 is success.
func (l *Library) Call(function string, args ...any) error {
	status, err := l.Value(function, args...)
	if err != nil {
		return err
	}
	return l.Check(function, int32(status))
}

// Value calls a function that returns an integer, a pointer or nothing. It
// fails only if the function is missing.
func (l *Library) Value(function string, args ...any) (uintptr, error) {
	address, err := l.symbol(function)
	if err != nil {
		return 0, err
	}
	return CallAddress(function, address, args...), nil
}

// CallAddress is Library.Value for a function that no library exports by name.
func CallAddress(function string, address uintptr, args ...any) uintptr {
	var pins runtime.Pinner
	defer pins.Unpin()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		words[i] = word(arg, &pins)
	}
	defer Announce(function)()
	result, _, _ := purego.SyscallN(address, words...)
	return result
}

// Check turns a function's status into a *CallError, or nil for 0.
func (l *Library) Check(function string, status int32) error {
	if status == 0 {
		return nil
	}
	failure := &CallError{Call: function, Status: status}
	if l.Explain != nil {
		failure.Code = l.Explain(status)
	}
	return failure
}

func (l *Library) symbol(function string) (uintptr, error) {
	if address, ok := l.symbols.Load(function); ok {
		return address.(uintptr), nil
	}
	runtime.LockOSThread() // dlerror's message belongs to the thread.
	defer runtime.UnlockOSThread()
	address, err := purego.Dlsym(l.handle, function)
	if err != nil {
		return 0, fmt.Errorf("%s: undefined symbol: %s", l.name, function)
	}
	l.symbols.Store(function, address)
	return address, nil
}

func word(arg any, pins *runtime.Pinner) uintptr {
	v := reflect.ValueOf(arg)
	switch {
	case arg == nil:
		return 0
	case v.CanInt():
		return uintptr(v.Int())
	case v.CanUint():
		return uintptr(v.Uint())
	}
	switch v.Kind() {
	case reflect.Bool:
		if v.Bool() {
			return 1
		}
		return 0
	case reflect.String:
		return word(CString(v.String()), pins)
	case reflect.Pointer, reflect.UnsafePointer, reflect.Slice:
		pins.Pin(v.UnsafePointer())
		return v.Pointer()
	default:
		panic(fmt.Sprintf("cannot pass a %T to C", arg))
	}
}

// CString returns s with a NUL, for a field of a struct or an array of strings.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }
