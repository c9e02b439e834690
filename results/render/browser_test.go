package render_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// A tab is one tab of a headless browser.
type tab interface {
	navigate(t *testing.T, url string)
	// evaluate returns the text that an expression's promise resolves to.
	evaluate(t *testing.T, expression string) string
	// press sends a real key stroke.
	press(t *testing.T, key string)
	resize(t *testing.T, width, height int)
	// problems lists the errors and the further requests since the last navigate.
	problems() []string
}

// A browser acts on a tab as a reader would.
type browser struct {
	t   *testing.T
	tab tab
}

type params map[string]any

// open loads a file with the given name and content; fragment may be empty.
func (b *browser) open(name, content, fragment string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	must(b.t, os.WriteFile(path, []byte(content), 0o644))
	b.tab.navigate(b.t, "file://"+path+fragment)
}

// eval returns the value of an expression as text.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	return b.tab.evaluate(b.t, "Promise.resolve("+expression+").then(String)")
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s = %q, want %q", expression, got, want)
	}
}

func (b *browser) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		b.tab.press(b.t, key)
	}
}

// set picks the option with the given text, or types it into the search field.
func (b *browser) set(field, text string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`((field, text) => {
		field.value = field.options ? [...field.options].find((option) => option.text === text).value : text;
		field.dispatchEvent(new Event("input"));
	})([...document.querySelectorAll("label")].find((label) => label.firstChild.data === %q)?.lastChild ?? document.querySelector('[aria-label=%[1]q]'), %q)`, field, text))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`document.querySelector(%q).click()`, selector))
}

// move runs a statement that changes the address, and waits for the page to follow.
func (b *browser) move(statement string) {
	b.t.Helper()
	b.eval(`new Promise((resolve) => { addEventListener("hashchange", resolve, { once: true }); ` + statement + ` })`)
}

// quiet checks that the page asked for nothing but itself, and had no error.
func (b *browser) quiet() {
	b.t.Helper()
	b.eval("0")
	for _, problem := range b.tab.problems() {
		b.t.Error(problem)
	}
}
