package simulation_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// say adds a line to the trace of a single history.
func (w *world) say(format string, args ...any) {
	if w.trace != nil && w.broken == "" {
		fmt.Fprintln(w.trace, time.Now().UTC().Format("04:05"), fmt.Sprintf(format, args...))
	}
}

func (w *world) sayChange(c change) {
	if w.trace == nil {
		return
	}
	what := either(c.after == nil, "is gone", "is new")
	if c.before != nil && c.after != nil {
		before, _ := json.Marshal(c.before)
		after, _ := json.Marshal(c.after)
		patch, _ := jsonpatch.CreateMergePatch(before, after)
		what = strings.NewReplacer(`gitops.jumpstarter.dev/`, "", `argocd.argoproj.io/`,
			"", `"`, "", `\`, "").Replace(string(patch))
	}
	w.say("%T %s %s %.400s", c.either(), c.name(), c.either().GetUID(), what)
}
