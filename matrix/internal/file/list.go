package file

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

// joinList returns the list or map of a setting such as cap_add as one text, which
// an axis, a template and a condition can then treat like any other value. It
// returns all other nodes as they are.
func (d *decoder) joinList(name string, n *source.Node) *source.Node {
	if s := d.Known.Find(name); s == nil || !s.IsList || n.Kind != source.List && n.Kind != source.Map {
		return n
	}
	var entries []string
	for _, item := range n.Choices() {
		if item.Kind != source.Map {
			entries = append(entries, d.entryText(item))
		}
		// In a list, YAML reads "seccomp: unconfined" as a map too.
		for _, f := range item.Fields {
			entries = append(entries, f.Key.Text+"="+d.limitText(f.Value))
		}
	}
	if entries == nil {
		return &source.Node{Position: n.Position, Kind: source.Null, Text: "null"}
	}
	return &source.Node{Position: n.Position, Kind: source.Text, Text: strings.Join(entries, " ")}
}

// limitText writes Compose's {soft: 1, hard: 2} as 1:2.
func (d *decoder) limitText(n *source.Node) string {
	if n.Kind != source.Map {
		return d.entryText(n)
	}
	if len(n.Fields) != 2 || n.Get("soft") == nil || n.Get("hard") == nil {
		d.Fail(n, "a limit is one number, or {soft: NUMBER, hard: NUMBER}")
		return "0"
	}
	return d.entryText(n.Get("soft")) + ":" + d.entryText(n.Get("hard"))
}

func (d *decoder) entryText(n *source.Node) string {
	d.is(n, source.Text)
	return strings.TrimSpace(n.Text)
}
