package diagnose

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the list of causes in docs/troubleshooting.md")

func TestTroubleshootingPageListsTheTable(t *testing.T) {
	const path, mark = "../../docs/troubleshooting.md", "<!-- From the table in results/diagnose: go test ./results/diagnose -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	intro, _, _ := strings.Cut(string(page), mark)
	parts := []string{intro, mark}
	for _, c := range causes {
		parts = append(parts, section(c.id, c.advice))
	}
	want := strings.Join(parts, "")
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if string(page) != want {
		t.Error("docs/troubleshooting.md is stale; run this test with -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// section gives a cause's advice and its first few messages. Listing them all
// would only repeat the table, which `gpumatrix diagnose` searches for the reader.
func section(cause, advice string) string {
	const shown = 4
	var messages []string
	for _, s := range signatures {
		for i, message := range s.messages {
			if item := "`" + strings.ReplaceAll(message, "`", "'") + "`"; s.cause == cause && i < 2 && !slices.Contains(messages, item) {
				messages = append(messages, item)
			}
		}
	}
	seen := "Only a built-in probe reports this."
	if len(messages) > 0 {
		seen = "Seen as " + strings.Join(messages[:min(shown, len(messages))], ", ") + "."
	}
	return fmt.Sprintf("\n## %s\n\n%s\n\n%s\n", cause, advice, seen)
}
