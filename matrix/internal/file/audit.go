package file

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

// auditCheck is the name of the check that the audit key adds to a cell.
const auditCheck = "audit"

func decodeAudit(d *decoder, n *source.Node) {
	if values(d, &d.Audit, parseAuditGlob)(n); n != nil && d.Audit == nil {
		d.Fail(n, "audit is empty; name the files to judge, like dist/*.whl, or remove it")
	}
}

// parseAuditGlob leaves a relative glob as it is, since the name of the matrix's
// folder could itself read as a pattern.
func parseAuditGlob(text string) (string, error) {
	if strings.HasPrefix(text, "~/") {
		text = localPath("", text)
	}
	return parseFileGlob(text)
}
