package diff

import (
	"regexp"
	"strconv"
)

var numbered = regexp.MustCompile(`^(.*-)(\d+)(-\D.*)?$`)

// minRun is the shortest run of numbered names that is worth folding.
const minRun = 5

// fold writes a run of names that count up as "first … last".
func fold(names []string) []string {
	// A run is known by the name that would come next in it.
	var runs [][]string
	open := map[string]int{}
	for _, name := range names {
		i, continues := open[name]
		if !continues {
			i, runs = len(runs), append(runs, nil)
		}
		runs[i] = append(runs[i], name)
		if parts := numbered.FindStringSubmatch(name); parts != nil {
			n, _ := strconv.Atoi(parts[2])
			open[parts[1]+strconv.Itoa(n+1)+parts[3]] = i
		}
	}
	var folded []string
	for _, run := range runs {
		if len(run) >= minRun {
			run = []string{run[0] + " … " + run[len(run)-1]}
		}
		folded = append(folded, run...)
	}
	return folded
}
