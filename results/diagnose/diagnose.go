// Package diagnose names the cause of a GPU failure from what it printed.
//
// A table of signatures is tried in order, the specific ones first, so that a
// root cause wins over the crash that it leads to. Matching ignores case,
// colour codes and the amount and kind of white space. Text that fits no
// signature has no cause: nothing is guessed.
package diagnose

import "cmp"

// A Diagnosis is what a text says about a failure. All of it is empty if the
// text decides nothing.
type Diagnosis struct {
	// Cause is a stable id, such as "driver-too-old".
	Cause string `json:"cause"`
	// Evidence is the line that shows it, shortened if it is very long.
	Evidence string `json:"evidence"`
	// Line is the number of that line, from 1.
	Line   int    `json:"line,omitempty"`
	Advice string `json:"advice"`
}

// Text diagnoses a log, an error message or a bug report.
func Text(text string) Diagnosis {
	return search(text, everySignature)
}

// Message returns the known message by which Text finds its cause, in lower
// case and without the rest of its line. It is empty if there is no cause.
func Message(text string) string {
	if s, m := firstFit(text, everySignature); s != nil {
		return m.doc.flat[m.start:m.end]
	}
	return ""
}

func everySignature(*signature) bool { return true }

// search returns the diagnosis of the first wanted signature that fits.
func search(text string, wanted func(*signature) bool) Diagnosis {
	s, m := firstFit(text, wanted)
	if s == nil {
		return Diagnosis{}
	}
	return Diagnosis{Cause: s.cause, Evidence: m.evidence(), Line: m.lineIndex() + 1, Advice: cmp.Or(s.advice, Advice(s.cause))}
}

func firstFit(text string, wanted func(*signature) bool) (*signature, match) {
	doc := newDocument(text)
	for i := range signatures {
		if s := &signatures[i]; wanted(s) {
			if m, ok := s.find(doc); ok {
				return s, m
			}
		}
	}
	return nil, match{}
}

// A signature is a set of messages that show one cause.
type signature struct {
	cause string
	// Any one of the messages is enough.
	messages []string
	// only, if set, must also hold.
	only func(match) bool
	// advice, if set, is more exact than the cause's own.
	advice string
	// weak marks what may be noise or a mere symptom. It does not explain a
	// crash or a timeout that was seen directly.
	weak bool
}

// find returns the earliest place where the signature fits.
func (s *signature) find(doc *document) (first match, found bool) {
	for _, message := range s.messages {
		for m := range doc.matches(message) {
			if found && m.start > first.start {
				break
			}
			if s.only == nil || s.only(m) {
				first, found = m, true
				break
			}
		}
	}
	return first, found
}
