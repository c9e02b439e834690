package matrix

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

// A part is a piece of the document to check for every cell. It is read only
// once for cells that agree on all the axes that it looks at.
type part struct {
	read func(*reader)
	axes []string
	seen set[string]
	key  []byte
}

func (d *document) parts() []*part {
	all := []*part{
		{read: func(r *reader) {
			for _, b := range r.doc.settings {
				if b.templated {
					r.lookup(b.name)
				}
			}
		}},
		{read: (*reader).predict},
		{read: func(r *reader) { r.image() }},
		{read: func(r *reader) { r.mounts() }},
		// Which probes a cell has depends on fewer axes than their commands do.
		{read: func(r *reader) { r.namesOnly = true; r.checks() }},
	}
	for _, entry := range d.sections["probes"].Entries() {
		if entry.Kind == source.Map {
			all = append(all, &part{read: func(r *reader) { r.probe(entry) }})
		}
	}
	return all
}

func (p *part) check(d *document, f *findings, from row) {
	if p.encode(from); p.seen[string(p.key)] {
		return
	}
	r := d.cellReader(f, from)
	r.consulted = p.axes
	if p.read(r); len(r.consulted) > len(p.axes) {
		p.axes, p.seen = r.consulted, nil
		p.encode(from)
	}
	p.seen.add(string(p.key))
}

func (p *part) encode(from row) {
	p.key = p.key[:0]
	for _, name := range p.axes {
		if b := find(from.bindings, name); b != nil {
			p.key = encodeValue(p.key, b.value)
		}
		p.key = append(p.key, ',')
	}
}

func (l *loader) checkCells(m *Matrix) {
	all := l.doc.parts()
	for _, cell := range m.Cells {
		for _, p := range all {
			p.check(l.doc, l.findings, cell.row)
		}
	}
	l.checkImagesNamed(m)
}

// checkImagesNamed keeps a forgotten image from running a cell on the machine
// itself.
func (l *loader) checkImagesNamed(m *Matrix) {
	named := func(cell Cell) bool {
		if v, ok := cell.Value("image"); ok {
			return !v.Null
		}
		v, ok := l.doc.cellReader(l.findings, cell.row).lookup("image")
		return ok && !v.Null
	}
	if !slices.Contains(l.doc.axes, "image") && find(l.doc.settings, "image") == nil || !slices.ContainsFunc(m.Cells, named) {
		return
	}
	var reported set[*source.Node]
	for _, cell := range m.Cells {
		if at := cell.row.node; !named(cell) && reported.add(at) {
			l.fail(at, "%s names no image while others do; give it one, or image: host for the machine itself", cell.row.describe())
		}
	}
}
