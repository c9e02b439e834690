package matrix

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
)

func asJSON(t *testing.T, v any) any {
	t.Helper()
	data, err := json.Marshal(v)
	if err == nil {
		v, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
	}
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// validator checks text against the schema as an editor would.
func validator(t *testing.T) func(text []byte) error {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("matrix.schema.json", asJSON(t, Schema())); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("matrix.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text []byte) error {
		var v any
		if err := yaml.Unmarshal(text, &v); err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(asJSON(t, v))
	}
}

func TestSchemaAcceptsWhatTheParserDoes(t *testing.T) {
	validate := validator(t)
	files := samples(t, "ok")
	maps.Copy(files, samples(t, "warn"))
	for path, data := range files {
		if err := validate(data); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestSchemaRefusesWrongShapes(t *testing.T) {
	validate := validator(t)
	for _, text := range []string{
		"version: 3", "backend: cdua", "backend: [cuda]", "matrix: {platform: [windows]}", "matrix: {a: []}", "matrix: {a b: 1}",
		"probes: []", "probes: [cpy]", "probes: [{run: x}]", "setup: [{timeout: 1m}]", "expect: [{probe: copy, status: error}]",
		"images: {a: {apt: [gcc]}}", "images: {a: {from: b, bootstrap: c}}", "hosts: {a: {engine: slurm}}", "env: {1A: x}",
	} {
		if _, err := Parse([]byte(text), "matrix.yaml", Options{}); err == nil || validate([]byte(text)) == nil {
			t.Errorf("%s: the parser says %v, and the schema %v", text, err, validate([]byte(text)))
		}
	}
}

// Each node of a file with every key is in turn given another shape. The schema
// must accept whatever the parser does, and refuse the same unknown keys.
func TestSchemaFollowsTheParserThroughChanges(t *testing.T) {
	if testing.Short() {
		t.Skip("parses and validates hundreds of files")
	}
	validate := validator(t)
	var root yaml.Node
	if err := yaml.Unmarshal(samples(t, "ok")["testdata/ok/everything.yaml"], &root); err != nil {
		t.Fatal(err)
	}
	text := func(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: s} }
	var walk func(n *yaml.Node)
	walk = func(n *yaml.Node) {
		original := *n
		changes := []yaml.Node{*text("null"), {Kind: yaml.SequenceNode, Content: []*yaml.Node{&original}}}
		if n.Kind == yaml.MappingNode {
			changes = append(changes, yaml.Node{Kind: n.Kind, Content: append(slices.Clone(n.Content), text("surplus"), text("x"))})
		}
		for _, *n = range changes {
			data, _ := yaml.Marshal(&root)
			_, parserErr := Parse(data, "matrix.yaml", Options{})
			unknownKey := strings.Contains(fmt.Sprint(parserErr), `unknown key "surplus"`)
			if schemaErr := validate(data); parserErr == nil && schemaErr != nil || unknownKey && schemaErr == nil {
				t.Errorf("line %d: the parser says %v, and the schema %v", original.Line, parserErr, schemaErr)
			}
		}
		*n = original
		for i, child := range n.Content {
			if n.Kind != yaml.MappingNode || i%2 == 1 {
				walk(child)
			}
		}
	}
	walk(root.Content[0])
}

// keysIn lists every key that a schema describes.
func keysIn(schema any) (keys []string) {
	object, _ := schema.(map[string]any)
	members, _ := schema.([]any)
	if properties, ok := object["properties"].(map[string]any); ok {
		keys = slices.Collect(maps.Keys(properties))
	}
	for _, member := range slices.AppendSeq(members, maps.Values(object)) {
		keys = append(keys, keysIn(member)...)
	}
	return keys
}

// Run with -update to rewrite the table in the manual.
func TestManualHasTheTableOfSettings(t *testing.T) {
	const path, head = "../docs/matrix.md", "| Setting | Meaning | Default |\n|---|---|---|\n"
	var table strings.Builder
	table.WriteString(head)
	for _, s := range setting.All {
		name, help, usual := "`"+s.Name+"`", s.Help, ""
		if s.Since > 0 {
			name += fmt.Sprintf(" (version %d)", s.Since)
		}
		if s.Choices != nil && !slices.Equal(s.Choices, setting.Booleans) {
			help = "`" + strings.Join(s.Choices, "`, `") + "`: " + help
		}
		if s.Default != "" {
			usual = " `" + s.Default + "`"
		}
		fmt.Fprintf(&table, "| %s | %s |%s |\n", name, help, usual)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written := regexp.MustCompile(regexp.QuoteMeta(head) + `(\|.*\n)*`).Find(page)
	if !*update {
		checkEqual(t, table.String(), string(written))
	} else if err := os.WriteFile(path, bytes.Replace(page, written, []byte(table.String()), 1), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestEachSettingHasItsField(t *testing.T) {
	var tagged []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if name := field.Tag.Get("setting"); name != "" {
			tagged = append(tagged, name)
		}
	}
	checkEqual(t, slices.Sorted(slices.Values(setting.All.Names())), slices.Sorted(slices.Values(tagged)))
}

func TestReferenceIsTrue(t *testing.T) {
	page, err := os.ReadFile("../docs/matrix.md")
	if err != nil {
		t.Fatal(err)
	}
	sample := string(samples(t, "ok")["testdata/ok/everything.yaml"])
	for _, key := range keysIn(asJSON(t, Schema())) {
		if !regexp.MustCompile("`"+key+"[`.]").Match(page) || !strings.Contains(sample, key+":") {
			t.Errorf("%s is missing from docs/matrix.md or from everything.yaml", key)
		}
	}
	validate := validator(t)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	for _, example := range examples {
		m, err := Parse(example[1], "matrix.yaml", Options{})
		if err != nil || m.Warnings != nil || validate(example[1]) != nil {
			t.Errorf("%s: %v, %v, %v", example[1], err, m, validate(example[1]))
		}
	}
	if len(examples) == 0 {
		t.Error("the page has no examples")
	}
}
