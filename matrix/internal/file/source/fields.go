package source

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fields converts a map. Merged keys stand where the << does, and give way to
// the map's own and to those merged earlier.
func (c *converter) fields(n *yaml.Node) []Field {
	var fields, merged []Field
	mergeAt := 0
	keys := map[string]*Node{}
	for i := 0; i+1 < len(n.Content) && !c.overLimit; i += 2 {
		key, value := c.convert(n.Content[i]), c.convert(n.Content[i+1])
		key.Text = strings.TrimSpace(key.Text)
		first := keys[key.Text]
		switch {
		case c.overLimit:
		case key.Kind == Map:
			c.report.Add(key.Position, "a key must be a name; for a template, write ${{ matrix.NAME }} with its $")
		case key.Text == "":
			c.report.Add(key.Position, "a key must be a name")
		case first != nil:
			c.report.Add(key.Position, "duplicate key %q, first written on line %d; keep one of them", key.Text, first.Line)
		case n.Content[i].Tag == "!!merge":
			keys[key.Text], merged, mergeAt = key, c.merge(value), len(fields)
		default:
			key.Kind, keys[key.Text] = Text, key
			if value.Kind == Null && value.Text == "" {
				// Nothing was written, so there is no better place to point at.
				value.Position = key.Position
			}
			fields = append(fields, Field{key, value})
		}
	}
	merged = slices.DeleteFunc(merged, func(field Field) bool {
		taken := keys[field.Key.Text] != nil
		keys[field.Key.Text] = field.Key
		return taken
	})
	return slices.Insert(fields, mergeAt, merged...)
}

func (c *converter) merge(value *Node) []Field {
	var fields []Field
	for _, from := range value.Choices() {
		if from.Kind != Map {
			c.report.Add(from.Position, "<< merges a map or a list of maps, not %v", from.Kind)
		}
		fields = append(fields, from.Fields...)
	}
	return fields
}
