package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// causes groups texts that differ only in the name of whom they are about.
type causes struct {
	list    []*cause
	byShape map[string]*cause
}

type cause struct {
	// text is the first one's.
	text  string
	names []string
	// differs says that each has its own name in it.
	differs bool
}

// podSuffix follows a replica's name, here a NUL, in those of its pods.
var podSuffix = regexp.MustCompile(`\x00-[a-z0-9]{6,10}-[a-z0-9]{5}\b`)

func (c *causes) add(name, text string) {
	if text == "" {
		return
	}
	if c.byShape == nil {
		c.byShape = map[string]*cause{}
	}
	shape := podSuffix.ReplaceAllString(strings.ReplaceAll(text, name, "\x00"), "\x00")
	// The same text may name one of those that share it.
	group := cmp.Or(c.byShape[text], c.byShape[shape])
	if group == nil {
		group = &cause{text: text}
		c.list, c.byShape[text], c.byShape[shape] = append(c.list, group), group, group
	}
	group.names, group.differs = append(group.names, name), group.differs || text != group.text
}

func (c *cause) String() string {
	if c.differs {
		return fmt.Sprintf("%s (and likewise %s): %s", c.names[0], someOf(c.names[1:]), c.text)
	}
	return someOf(c.names) + ": " + c.text
}

func someOf(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
