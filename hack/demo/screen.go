package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
)

// style is an ANSI text attribute.
type style string

const plain, bold, dim, green style = "0", "1", "2", "32"

// screen prints the demo, in colour if it is a terminal.
type screen struct {
	out     *os.File
	colour  bool
	started time.Time
}

func newScreen(out *os.File) *screen {
	info, err := out.Stat()
	terminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	return &screen{out: out, colour: terminal && os.Getenv("NO_COLOR") == "", started: time.Now()}
}

func (s *screen) line(st style, text string) {
	if s.colour {
		text = "\x1b[" + string(st) + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(s.out, text)
}

func (s *screen) heading(text string) { s.line(bold, "\n==> "+text) }

func (s *screen) say(text string) {
	for line := range strings.Lines(text) {
		s.line(plain, strings.TrimRight("    "+line, " \n"))
	}
}

func (s *screen) table(rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // Writing to a strings.Builder cannot fail.
	s.say(text.String())
}

func (s *screen) event(st style, subject, what string) {
	const room = 70
	if text := []rune(what); len(text) > room {
		what = string(text[:room-1]) + "…"
	}
	s.line(st, fmt.Sprintf("    %3.0fs  %-39s %s", time.Since(s.started).Seconds(), subject, what))
}
