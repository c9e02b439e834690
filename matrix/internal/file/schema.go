package file

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
)

type schema = map[string]any

// Schema returns a JSON Schema of draft 7, which editors know best. It is made
// from the same keys as the decoder reads.
func Schema() map[string]any {
	d := &decoder{File: &File{Known: setting.All}}
	root := objectSchema(d.keys(d))
	maps.Copy(root["properties"].(schema), settingSchemas(setting.All, unchanged))
	return merged(root, schema{
		"$schema":     "http://json-schema.org/draft-07/schema#",
		"title":       "gpumatrix matrix.yaml",
		"definitions": definitions(d),
	})
}

// definitions describes each shape that a key can have.
func definitions(d *decoder) schema {
	var bases []any
	for _, key := range baseKeys {
		bases = append(bases, schema{"required": []string{key}})
	}
	// An axis may be the user's own if an older version of the format lacks its name.
	axes := func(written func(schema) schema) schema {
		all := settingSchemas(setting.Of(1), written)
		for _, s := range setting.All {
			if s.Since > 0 {
				all[s.Name] = described(s.Help, written(ref("list")))
			}
		}
		return all
	}
	row := func(properties, value schema) schema {
		return schema{"type": "object", "minProperties": 1, "properties": properties, "additionalProperties": value}
	}
	block := row(merged(axes(oneOrMore), schema{
		excludeKey: described("Rows to leave out, by partial match.", entries(ref("condition"))),
		includeKey: described("Keys to add to the rows that match, or else rows of their own.", entries(row(axes(unchanged), ref("value")))),
	}), oneOrMore(ref("value")))
	block["propertyNames"] = matching(`env\.` + variablePattern + "|" + axisPattern)
	return schema{
		"version": schema{"enum": []any{1, 2, "1", "2"}},
		// An editor reads 1.10 as a number, though gpumatrix keeps the text.
		"text":      schema{"type": []string{"string", "number", "boolean"}},
		"texts":     entries(ref("text")),
		"string":    schema{"type": "string"},
		"strings":   entries(ref("string")),
		"pair":      schema{"type": "array", "items": ref("text"), "minItems": 2, "maxItems": 2},
		"command":   oneOrMore(ref("text")),
		"variable":  schema{"type": []string{"string", "number", "boolean", "null"}},
		"value":     anyOf(ref("variable"), schema{"type": "object", "additionalProperties": ref("value")}),
		"list":      anyOf(ref("value"), schema{"type": "array", "items": ref("value")}),
		"env":       mapSchema(variablePattern, ref("variable")),
		"block":     block,
		"blocks":    oneOrMore(ref("block")),
		"condition": row(merged(axes(oneOrMore), schema{envKey: schema{"type": "object"}, factsKey: schema{"type": "object"}}), oneOrMore(ref("value"))),
		"step":      objectSchema(new(Probe).stepKeys(d), "run"),
		"steps":     entries(anyOf(ref("command"), ref("step"))),
		"probe":     objectSchema(new(Probe).keys(d), "name"),
		"probes":    oneOrMore(anyOf(schema{"enum": builtinNames()}, ref("probe"))),
		"abi":       objectSchema(new(ABI).keys(d), "struct", "between"),
		"expect":    objectSchema(new(Expect).keys(d)),
		"expects":   entries(ref("expect")),
		"statuses":  oneOrMore(choiceSchema(expectable)),
		"recipes":   mapSchema(setting.NamePattern, merged(schema{"oneOf": bases}, objectSchema(new(Recipe).keys(d)))),
		"copies":    entries(anyOf(ref("string"), objectSchema(new(Copy).keys(d), "from", "source", "target"))),
		"hosts":     mapSchema(setting.NamePattern, anyOf(schema{"type": "null"}, objectSchema(new(Host).keys(d)))),
		"engine":    choiceSchema(engines),
		"arch":      choiceSchema(clusterArchs),
		"address":   schema{"type": "string", "pattern": "^ *(ssh|tcp|unix|npipe)://"},
	}
}

// settingSchemas describes each setting, given how its values are written.
func settingSchemas(table setting.Table, written func(value schema) schema) schema {
	all := schema{envKey: described("Variables; null unsets one, even if the image presets it.", written(ref("env")))}
	for _, s := range table {
		value := ref("variable")
		if s.Choices != nil {
			value = anyOf(choiceSchema(s.Choices), matching(`.*\$\{\{.*`), schema{"type": "null"})
		}
		if s.IsList {
			value = ref("list")
		}
		all[s.Name] = described(s.Help, written(value))
	}
	return all
}

func objectSchema(keys []key, required ...string) schema {
	properties := schema{}
	s := schema{"type": "object", "properties": properties, "additionalProperties": false}
	for _, k := range keys {
		if properties[k.name] = described(k.help, ref(k.shape)); k.name == envKey {
			s["patternProperties"] = schema{`^env\.` + variablePattern + "$": ref("variable")}
		}
	}
	if required != nil {
		s["required"] = required
	}
	return s
}

// choiceSchema offers the usual spellings, and accepts all that setting.Choose does.
func choiceSchema(choices []string) schema {
	spellings := slices.Clone(choices)
	for _, synonym := range slices.Sorted(maps.Keys(setting.Synonyms)) {
		if slices.Contains(choices, setting.Synonyms[synonym]) {
			spellings = append(spellings, synonym)
		}
	}
	// Patterns in a schema have no flag for ignoring case.
	anyCase := regexp.MustCompile(`[a-z]`).ReplaceAllStringFunc(strings.Join(spellings, "|"), func(letter string) string {
		return "[" + strings.ToUpper(letter) + letter + "]"
	})
	usual := schema{"enum": choices}
	if slices.Contains(choices, "true") {
		usual = schema{"type": "boolean"}
	}
	return anyOf(usual, matching(" *("+anyCase+") *"))
}

func mapSchema(keyPattern string, value schema) schema {
	return schema{"type": []string{"object", "null"}, "propertyNames": matching(keyPattern), "additionalProperties": value}
}

func oneOrMore(value schema) schema {
	return anyOf(value, schema{"type": "array", "items": value, "minItems": 1})
}

// entries is a list that may be empty, or written as its only entry.
func entries(value schema) schema {
	return anyOf(value, schema{"type": []string{"array", "null"}, "items": value})
}

func unchanged(s schema) schema      { return s }
func ref(name string) schema         { return schema{"$ref": "#/definitions/" + name} }
func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }

func matching(pattern string) schema {
	return schema{"type": "string", "pattern": "^(" + pattern + ")$"}
}

// described wraps the schema, since draft 7 ignores all that stands beside a $ref.
func described(help string, s schema) schema {
	return schema{"description": help, "allOf": []schema{s}}
}

func merged(parts ...schema) schema {
	all := schema{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}
