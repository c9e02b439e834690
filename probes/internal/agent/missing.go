//go:build linux

package main

import (
	"regexp"
	"slices"
	"strings"
)

// A shell exits with these when it finds a program that it cannot execute, and
// when it finds none. The dynamic loader exits with 127 too.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
)

// missingProgram says which program of a command does not exist or cannot be
// executed, or returns "". Such a command has tested nothing. A program that the
// loader cannot start is there, though, and that is a real failure.
func missingProgram(script string, exitCode int, output string, env environment) string {
	if exitCode == 0 {
		return ""
	}
	shellsCode := exitCode == exitNotFound || exitCode == exitNotExecutable
	if shellsCode {
		// The glibc loader's message ends as a shell's does, so it is tried first.
		loader := regexp.MustCompile(`error while loading shared libraries|symbol lookup error|relocation error|^Error (loading shared library|relocating)`)
		shell := regexp.MustCompile(`^\S+: .+: (command not found|(required file )?not found|No such file or directory|Permission denied|Is a directory|Exec format error)$`)
		for _, line := range slices.Backward(strings.Split(output, "\n")) {
			if line = strings.TrimSpace(line); loader.MatchString(line) {
				return ""
			} else if shell.MatchString(line) {
				return "a program could not be started: " + line[max(0, len(line)-300):]
			}
		}
	}
	// These are the last words of sh and of Python when the script to run is missing.
	interpreter := regexp.MustCompile(`^\S*(sh: (can't open '|0: ([Cc]an't|cannot) open )|python[\d.]*: (can't open file |No module named ))`)
	output = strings.TrimSpace(output)
	if last := output[strings.LastIndexByte(output, '\n')+1:]; interpreter.MatchString(last) {
		return "a program could not be started: " + last[:min(len(last), 200)]
	}
	// The shell's message may be redirected or translated, and the rest of a
	// pipeline may have changed the exit status.
	for _, program := range programsOf(script, shellsCode) {
		if path, err := env.lookPath(program); err != nil {
			return err.Error()
		} else if !isProgram(path) {
			return "cannot start " + path + ": it does not exist or is not executable"
		}
	}
	return ""
}

// shellWords are the keywords and built-in commands of sh and bash, but for
// those in harmlessWords.
const shellWords = " . alias bg bind break builtin caller case cd command compgen complete continue coproc declare dirs disown enable eval exec " +
	"exit export fc fg for function getopts hash help history if jobs kill let local logout mapfile popd pushd read readarray readonly " +
	"return select set shift shopt source suspend time times trap type typeset ulimit umask unalias unset until wait while "

// harmlessWords need no program, and do not change where programs are found.
const harmlessWords = " echo printf true false test pwd "

// programsOf returns the programs that a script is sure to start: those of its
// first pipeline, or of all. It stops at the first thing that is not a plain
// command, since after that only a shell could tell.
func programsOf(script string, all bool) (programs []string) {
	plainWord := regexp.MustCompile(`^[\w./+-]+$`)
	script = regexp.MustCompile(`[0-9]?>&[0-9]|&>`).ReplaceAllString(script, ">")
	for _, pipeline := range regexp.MustCompile(`\n|;|&&`).Split(script, -1) {
		if pipeline = strings.TrimSpace(pipeline); pipeline == "" || pipeline[0] == '#' {
			continue
		}
		if strings.Contains(pipeline, "||") || strings.ContainsAny(pipeline, "&(") {
			return programs
		}
		for command := range strings.SplitSeq(pipeline, "|") {
			word, _, _ := strings.Cut(strings.TrimSpace(command), " ")
			if !plainWord.MatchString(word) || strings.Contains(shellWords, " "+word+" ") {
				return programs
			}
			if !strings.Contains(harmlessWords, " "+word+" ") {
				programs = append(programs, word)
			}
			if strings.ContainsAny(command, "'\"`\\#<{") {
				return programs
			}
		}
		if !all {
			break
		}
	}
	return programs
}
