// Package page writes a run as one HTML file that needs nothing else.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"io/fs"
	"strings"

	"github.com/gpumatrix/gpumatrix/results/render/internal/support"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	// The parts of the page's one script are joined in the order of their names.
	//go:embed *.js
	scripts embed.FS
)

// mostFindings is how many of each kind are listed; the grid has them all.
const mostFindings = 200

// Write writes the page. Its policy lets the browser load nothing and run only
// the page's own script, whatever the run's text holds.
func Write(w io.Writer, sheet *view.Sheet, table *support.Table) error {
	headings := table.Headings()
	page, err := template.New("page").Funcs(template.FuncMap{
		"details": view.Details, "tail": view.Tail, "join": strings.Join, "count": view.Count,
		"some": func(findings []view.Finding) []view.Finding { return findings[:min(len(findings), mostFindings)] },
		"more": func(findings []view.Finding) int { return max(len(findings)-mostFindings, 0) },
		"ids":  ids, "rowHeading": func(i int) string { return headings[i] },
		"columnHeading": func(i int) string { return headings[len(table.RowAxes)+i] },
		"name":          view.Name, "next": func(i int) int { return i + 1 },
	}).Parse(layout)
	if err != nil {
		return err
	}
	collected := collect(sheet)
	// Marshal escapes "<", so the text cannot end its element.
	encoded, err := json.Marshal(collected.data)
	if err != nil {
		return err
	}
	// A checkout on Windows may have changed the line ends, which browsers change back.
	lf := strings.NewReplacer("\r\n", "\n").Replace
	css, script := lf(style), `"use strict";`+"\n"
	names, _ := fs.Glob(scripts, "*.js") // The pattern is valid.
	for _, name := range names {
		part, err := scripts.ReadFile(name)
		if err != nil {
			return err
		}
		script += lf(string(part))
	}
	return page.Execute(w, map[string]any{
		"Sheet": sheet, "Findings": sheet.Findings(), "Table": table,
		"Complete": sheet.Run.Verdict().Complete, "NeverTested": collected.neverTested(), "Tests": len(collected.Tests),
		"Policy": "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + hash(css) + "; script-src " + hash(script),
		"Style":  template.CSS(css), "Script": template.JS(script), "Data": template.JS(encoded),
	})
}

// ids lists a finding's cells for the script, which turns them into links.
func ids(finding view.Finding) string {
	list := make([]string, len(finding.Cells))
	for i, cell := range finding.Cells {
		list[i] = cell.ID
	}
	return strings.Join(list, " ")
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
