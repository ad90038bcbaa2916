package converge

import (
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// round is a graph, with a decision on each of its resources.
type round struct {
	graph graph.Graph
	steps []*step
	// unready has the key of each step, and is true for those that hold up the resources that come after them.
	unready map[string]bool
}

// step is one resource of the graph, and what a round has decided on it.
type step struct {
	resource graph.Resource
	rules    *rules.Type
	live     arm.Live
	// key protects the hashes on record. It is nil for a resource that has no secret.
	key record.Key
	// awaitsPrerequisite is set if a prerequisite that comes earlier in the graph is not ready.
	awaitsPrerequisite bool

	// halt is nil if the resource is ready.
	halt *outcome.Halt
	// usable lets the resources that come after this one go on despite the halt.
	usable bool
	// stopsAll lets no resource go on.
	stopsAll bool
	// write, if set, is sent once the resource's prerequisites are ready.
	write *write
	// recheck asks for an early requeue although the resource is ready.
	recheck bool

	unmet []unmet
}

// unmet is a set of differences that will not be written.
type unmet struct {
	paths    []string
	describe func() []diff.Field
	// why gives the reason and the remedy.
	why string
}

func newStep(r graph.Resource, live arm.Live) *step {
	return &step{resource: r, rules: rules.For(r.ID), live: live}
}

func (s *step) id() arm.ID { return s.resource.ID }

func (s *step) status() Status { return Status{ID: s.id(), Halt: s.halt} }

func (s *step) stopAll(halt *outcome.Halt) {
	s.halt = halt
	s.stopsAll = true
}

func (s *step) noteUnmet(patch *diff.Patch, why string) {
	if len(patch.Unmet) > 0 {
		s.unmet = append(s.unmet, unmet{paths: patch.Unmet, describe: patch.DescribeUnmet, why: why})
	}
	if len(patch.Stuck) > 0 {
		s.unmet = append(s.unmet, unmet{paths: patch.Stuck, describe: patch.DescribeStuck, why: unmetStuck})
	}
}

func newRound(g graph.Graph) *round { return &round{graph: g, unready: map[string]bool{}} }

func (r *round) add(s *step) {
	r.steps = append(r.steps, s)
	r.unready[s.id().Key()] = s.halt != nil && !s.usable
}

// waitsForOthers reports whether one of a step's prerequisites is in the round and is not ready.
func (r *round) waitsForOthers(s *step) bool {
	isUnready := func(id arm.ID) bool { return r.unready[id.Key()] }
	return slices.ContainsFunc(ancestors(s.id()), isUnready) || slices.ContainsFunc(s.resource.After, isUnready)
}

// stopper returns the first step that stops all others, or nil.
func (r *round) stopper() *step {
	for _, s := range r.steps {
		if s.stopsAll {
			return s
		}
	}
	return nil
}

// readyWrites lists the writes whose prerequisites are all ready.
func (r *round) readyWrites() []write {
	var writes []write
	for _, s := range r.steps {
		if s.write != nil && !r.waitsForOthers(s) {
			writes = append(writes, *s.write)
		}
	}
	return writes
}

// planned returns the keys of the graph's resources.
func (r *round) planned() map[string]bool {
	keys := make(map[string]bool, len(r.steps))
	for key := range r.unready {
		keys[key] = true
	}
	return keys
}

// unplanned returns those of the resources that are not in the graph.
func (r *round) unplanned(ids []arm.ID) []arm.ID {
	planned := r.planned()
	return filter(ids, func(id arm.ID) bool { return !planned[id.Key()] })
}

func (r *round) statuses() []Status {
	var statuses []Status
	for _, s := range r.steps {
		statuses = append(statuses, s.status())
	}
	return statuses
}

// notes returns the graph's notes, and those on differences that will not be written.
func (r *round) notes() []string {
	notes := slices.Clone(r.graph.Notes)
	for _, s := range r.steps {
		for _, u := range s.unmet {
			notes = append(notes, fmt.Sprintf("%s differs in %s: %s", s.id().Label(), text.Few(u.paths), u.why))
		}
	}
	return notes
}
