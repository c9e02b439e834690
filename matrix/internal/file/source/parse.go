package source

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/textfile"
)

// The limits on a file. The last two count what aliases expand to.
const (
	MaxSize  = 512 << 10
	maxDepth = 32
	maxKeys  = 1000
	maxNodes = 200_000
	maxText  = 8 << 20
)

// Parse reads a file of one YAML document. It returns nil if what it adds to
// the report leaves nothing to go on with.
func Parse(data []byte, path string, report *Report) *Node {
	file := &File{Path: path}
	start := Position{file, 1, 1}
	if len(data) > MaxSize {
		report.Add(start, "the file is larger than the limit of %d KiB", MaxSize>>10)
		return nil
	}
	text := textfile.Decode(data)
	file.lines = strings.Split(text, "\n")
	documents, err := decode(text)
	if err != nil {
		explainSyntax(file, text, err, report)
		return nil
	}
	if len(documents) == 0 {
		report.Add(start, "the file is empty")
		return nil
	}
	c := converter{file: file, report: report, bangs: findBangs(file)}
	if len(documents) > 1 {
		report.Add(c.position(documents[1]), "a second document starts here; remove the --- before it")
	}
	if root := c.convert(documents[0]); !c.overLimit {
		return root
	}
	return nil
}

// decode returns the documents that are not empty.
func decode(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			documents = append(documents, root)
		}
	}
}

type converter struct {
	file   *File
	report *Report
	// bangs holds the place of each ! in the file.
	bangs map[Position]bool
	// open holds the nodes on the way down to the one in hand.
	open        []*yaml.Node
	nodes, text int
	overLimit   bool
}

func (c *converter) position(n *yaml.Node) Position {
	return Position{c.file, max(n.Line, 1), max(n.Column, 1)}
}

func (c *converter) convert(n *yaml.Node) *Node {
	node := &Node{Position: c.position(n)}
	if !c.admit(n) {
		return node
	}
	c.open = append(c.open, n)
	defer func() { c.open = c.open[:len(c.open)-1] }()
	c.checkTag(n)
	switch n.Kind {
	case yaml.AliasNode:
		return c.convert(n.Alias)
	case yaml.SequenceNode:
		node.Kind = List
		for i := 0; i < len(n.Content) && !c.overLimit; i++ {
			node.Items = append(node.Items, c.convert(n.Content[i]))
		}
	case yaml.MappingNode:
		node.Kind, node.Fields = Map, c.fields(n)
	default:
		if node.Text = n.Value; n.Tag != "!!null" {
			node.Kind = Text
		}
		c.checkText(n)
	}
	return node
}

// checkTag refuses tags. The library drops a lone ! without a trace, which would
// turn the command "! grep error log" into its opposite.
func (c *converter) checkTag(n *yaml.Node) {
	const message = "YAML reads %s as a tag, and there are none here; put the value in quotes"
	at := c.position(n)
	if n.Style&yaml.TaggedStyle != 0 {
		if n.Tag != "!!str" {
			c.report.Add(at, message, n.Tag)
		}
		return
	}
	if n.Anchor != "" {
		at.Column += len("& ") + len(n.Anchor)
	}
	// A map without brackets starts where its first key does.
	if c.bangs[at] && n.Kind != yaml.MappingNode {
		c.report.Add(at, message, "!")
	}
}

func findBangs(f *File) map[Position]bool {
	bangs := map[Position]bool{}
	for i, line := range f.lines {
		for j, r := range []rune(line) {
			if r == '!' {
				bangs[Position{f, i + 1, j + 1}] = true
			}
		}
	}
	return bangs
}

func (c *converter) checkText(n *yaml.Node) {
	if strings.ContainsRune(n.Value, 0) {
		c.report.Add(c.position(n), "a value cannot hold a NUL character")
	}
	if n.Style == 0 && strings.IndexAny(n.Value, "“”‘’„") == 0 {
		c.report.Add(c.position(n), `YAML would keep these curly quotes as part of the value; use straight ones (")`)
	}
}

// admit counts a node against the limits.
func (c *converter) admit(n *yaml.Node) bool {
	c.nodes++
	c.text += len(n.Value)
	switch {
	case c.overLimit:
	case slices.Contains(c.open, n):
		c.report.Add(c.position(n), "the anchor &%s holds an alias of itself", n.Anchor)
	case len(c.open) > maxDepth:
		c.report.Add(c.position(n), tooDeep, maxDepth)
	case n.Kind == yaml.MappingNode && len(n.Content)/2 > maxKeys:
		c.report.Add(c.position(n), "this map has more keys than the limit of %d", maxKeys)
	case c.nodes > maxNodes || c.text > maxText:
		c.report.Add(c.outermostAlias(n), "the file is over the limit of %d values or %d MiB, with any aliases expanded", maxNodes, maxText>>20)
	default:
		return true
	}
	c.overLimit = true
	return false
}

const tooDeep = "lists and maps are nested deeper than the limit of %d levels"

func (c *converter) outermostAlias(fallback *yaml.Node) Position {
	for _, n := range c.open {
		if n.Kind == yaml.AliasNode {
			return c.position(n)
		}
	}
	return c.position(fallback)
}
