package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// chains knows when each write could have ended at the earliest: it needs what it lies in and what
// its body refers to, and nothing else. No client can be faster, whatever order it chooses.
type chains struct {
	mu   sync.Mutex
	ends map[string]time.Duration // by ID in lower case
}

// traceWrites follows the writes in a scope. One that leaves an operation running takes so long, and any other no time.
func traceWrites(azure *azuresim.Simulator, scope string, operation time.Duration) *chains {
	c := &chains{ends: map[string]time.Duration{}}
	azure.After(azuresim.Match{Scope: scope, Writes: true}, func(write azuresim.Request) {
		var took time.Duration
		isWritten := func(id string) bool { return strings.EqualFold(id, write.ID) }
		if slices.ContainsFunc(azure.Running(write.ID), isWritten) {
			took = operation
		}
		if write.Applied {
			c.add(write, took)
		}
	})
	return c
}

var resourceID = regexp.MustCompile(`/subscriptions/[^"]+`)

func (c *chains) add(write azuresim.Request, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body, _ := json.Marshal(write.Body) // it was decoded from JSON
	var start time.Duration
	for _, needed := range append(resourceID.FindAllString(string(body), -1), write.ID) {
		for id, end := range c.ends {
			if strings.HasPrefix(strings.ToLower(needed)+"/", id+"/") {
				start = max(start, end)
			}
		}
	}
	c.ends[strings.ToLower(write.ID)] = start + took
}

func (c *chains) longest() (longest time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, end := range c.ends {
		longest = max(longest, end)
	}
	return longest
}
