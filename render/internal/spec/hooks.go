package spec

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/tree"
)

var (
	shebang = regexp.MustCompile(`^#! *(?:/usr/bin/env +)?(\S+)(.*)`)
	// Jumpstarter runs a hook's text as EXEC -c TEXT, which these programs understand.
	shell  = regexp.MustCompile(`^(ba|da|a|k|z)?sh$`)
	python = regexp.MustCompile(`^python[\d.]*$`)
	// driverCall finds j where a shell takes it for a command, outside comments and quotes.
	driverCall = regexp.MustCompile(`(?m)^(?:[^#'"\n]*(?:[;&|(]|\b(?:if|then|else|while|until|do)\s))?\s*j +([A-Za-z][\w-]*)`)
)

// resolveHooks takes the names of the pool's drivers.
func (p *Pool) resolveHooks(drivers []string) {
	hooks, at := p.Params.Exporter.Hooks, p.ParamsAt.Key("exporter", "hooks")
	for name, hook := range map[string]*Hook{"beforeLease": hooks.BeforeLease, "afterLease": hooks.AfterLease} {
		if hook == nil || !resolveInterpreter(at.Key(name), hook) {
			continue
		}
		if shell.MatchString(path.Base(cmp.Or(hook.Exec, "sh"))) {
			p.checkCalls(at.Key(name, "script"), hook.Script, drivers)
		}
	}
}

// resolveInterpreter heeds a script's first line, which Jumpstarter does not. It returns whether the hook can run.
func resolveInterpreter(at tree.At, hook *Hook) bool {
	script, first := at.Key("script"), shebang.FindStringSubmatch(hook.Script)
	switch {
	case len(strings.Fields(hook.Exec)) > 1:
		at.Key("exec").Report(finding.Hook, "Jumpstarter takes all of this for the name of one program",
			"name only the program, and set its options in the script, as with set -eu")
	case admission.IsOneComment(script, hook.Script):
		script.Report(finding.Hook, admission.OneComment, admission.KeepLines)
	case first == nil || hook.Exec != "":
		return true
	case strings.TrimSpace(first[2]) != "":
		script.Report(finding.Hook, "Jumpstarter does not read the options on its first line",
			"set them in the script, as with set -eu")
	case !shell.MatchString(path.Base(first[1])) && !python.MatchString(path.Base(first[1])):
		script.Report(finding.Hook, "Jumpstarter would give this to /bin/sh, whatever its first line says",
			"mount it as a file, write that path as script, and name its interpreter in exec")
	default:
		if path.Base(first[1]) != "sh" {
			hook.Exec = first[1]
		}
		return true
	}
	return false
}

func (p *Pool) checkCalls(script tree.At, text string, drivers []string) {
	if !p.ParamsAt.Key("forwardPorts").Sound() || !p.ParamsAt.Key("sshAccess").Sound() {
		return
	}
	for _, call := range driverCall.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(drivers, call[1]) {
			script.Report(finding.Hook, "it runs j "+call[1]+", and set "+p.Name+" has no such driver",
				"use one of "+strings.Join(drivers, ", "))
		}
	}
}
