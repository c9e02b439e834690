// Package source reads YAML into a tree of text that remembers where each value
// was written, and collects problems by position. Values stay as typed: 1.10
// is not a number and "on" is not a boolean.
package source

import (
	"strings"
	"unicode/utf8"
)

// A File is decoded text and the name that it goes by in messages.
type File struct {
	Path  string
	lines []string
}

// A Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File         *File
	Line, Column int
}

// Find returns the position of the first occurrence of text at or after p, or p
// if there is none.
func (p Position) Find(text string) Position {
	text, _, _ = strings.Cut(text, "\n")
	for n := p.Line; n <= len(p.File.lines); n++ {
		line, skipped := p.File.lines[n-1], 0
		for ; n == p.Line && skipped < p.Column-1 && line != ""; skipped++ {
			_, size := utf8.DecodeRuneInString(line)
			line = line[size:]
		}
		if before, _, found := strings.Cut(line, text); found {
			return Position{p.File, n, skipped + utf8.RuneCountInString(before) + 1}
		}
	}
	return p
}

// Kind is the shape of a node.
type Kind int

// The kinds of node.
const (
	Null Kind = iota
	Text
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"null", "a single value", "a list", "a map"}[k]
}

// A Node is a value, with aliases and merge keys resolved.
type Node struct {
	Position
	Kind Kind
	// Text is as typed. For Null it is empty if nothing was written at all.
	Text   string
	Items  []*Node
	Fields []Field
}

// A Field is one entry of a map. Its key is of kind Text.
type Field struct {
	Key, Value *Node
}

// Get returns the value of a map's key. It returns nil if there is no such key
// or n is nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, field := range n.Fields {
		if field.Key.Text == key {
			return field.Value
		}
	}
	return nil
}

// Entries returns the items of a list. Any other value is a list of one, and
// nil or null a list of none.
func (n *Node) Entries() []*Node {
	if n == nil || n.Kind == Null {
		return nil
	}
	return n.Choices()
}

// Choices is like Entries, but null is a value like any other.
func (n *Node) Choices() []*Node {
	if n.Kind == List {
		return n.Items
	}
	return []*Node{n}
}
