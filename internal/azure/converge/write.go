package converge

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
)

// write is a request that a pass has decided on.
type write struct {
	id   arm.ID
	verb verb
	// fields names what an update changes. Values are never logged.
	fields []string
	// body is the resource as a creation or update would leave it.
	body object
	send func(context.Context) (arm.Receipt, error)
	// announce puts the write in the record before it is sent. Either of the others follows it.
	announce, accepted func()
	refused            func(*arm.Error) (harmless bool)
}

// lockOf is the top-level resource that a write to id occupies. Azure takes one at a time for each.
func lockOf(id arm.ID) string {
	for _, ancestor := range ancestors(id) {
		if ancestor.Type() != arm.Groups {
			id = ancestor
		}
	}
	return id.Key()
}

// unlocked picks the writes that can run together, and beside the operations under way.
func (p *Pass) unlocked(writes []write) []write {
	locked := map[string]bool{}
	for _, op := range p.Memory.operations {
		locked[lockOf(op.id)] = true
	}
	return slices.DeleteFunc(writes, func(w write) bool {
		defer func() { locked[lockOf(w.id)] = true }()
		return locked[lockOf(w.id)]
	})
}

// execute saves the record and then sends the writes together. Azure's refusals become setbacks.
func (p *Pass) execute(ctx context.Context, writes []write) error {
	p.ListedSince = time.Time{} // no list outlives a write
	for _, w := range writes {
		w.announce()
	}
	if err := p.Save(ctx); err != nil {
		return err
	}
	if AudienceOf(ctx) != nil {
		return p.rehearse(ctx, writes)
	}
	receipts, errs := parallel.Map(writes, func(w write) (arm.Receipt, error) { return w.send(ctx) })

	var unexpected error
	for i, w := range writes {
		p.written[w.id.Key()] = true
		p.outdate(w.id)
		logWrite(ctx, w, receipts[i], errs[i])
		if refusal, ok := errors.AsType[*arm.Error](errs[i]); ok {
			if w.refused == nil || !w.refused(refusal) {
				p.setBack(w.id, w.verb, refusal)
			}
		} else if errs[i] != nil {
			unexpected = errs[i]
		} else {
			p.accept(w, receipts[i])
		}
	}
	return unexpected
}

func (p *Pass) accept(w write, receipt arm.Receipt) {
	if w.accepted != nil {
		w.accepted()
	}
	if receipt.Live.Exists() && w.verb != deleting {
		p.Memory.seen[w.id.Key()] = receipt.Live
	}
	if receipt.Operation != nil {
		p.Memory.operations[w.id.Key()] = p.follow(receipt.Operation, w.id, w.verb)
	} else if w.verb == deleting {
		p.expectAbsence(w.id)
	}
}

func logWrite(ctx context.Context, w write, receipt arm.Receipt, err error) {
	log := logr.FromContextOrDiscard(ctx).WithValues("action", w.verb, "resource", w.id, "correlationID", receipt.CorrelationID)
	if len(w.fields) > 0 {
		log = log.WithValues("fields", w.fields)
	}
	if err != nil {
		log = log.WithValues("refused", err.Error())
	}
	log.Info("Azure write")
}

func (p *Pass) put(id arm.ID, body object, read arm.Live) func(context.Context) (arm.Receipt, error) {
	return sending((*arm.Client).Put, p.azure(id), id, body, read)
}

type method func(*arm.Client, context.Context, arm.ID, json.RawMessage, arm.Live) (arm.Receipt, error)

func sending(send method, azure *arm.Client, id arm.ID, body object, read arm.Live) func(context.Context) (arm.Receipt, error) {
	return func(ctx context.Context) (arm.Receipt, error) {
		encoded, err := json.Marshal(body)
		if err != nil {
			return arm.Receipt{}, err
		}
		return send(azure, ctx, id, encoded, read)
	}
}

// retag takes a resource from the tags that were read to those of body, touching no others.
func (p *Pass) retag(id arm.ID, body object, read arm.Live) func(context.Context) (arm.Receipt, error) {
	changed, dropped := map[string]string{}, maps.Clone(read.Tags)
	tags, _ := body["tags"].(object)
	for name, value := range tags {
		delete(dropped, name)
		if have, ok := read.Tags[name]; !ok || have != value {
			changed[name], _ = value.(string)
		}
	}
	return func(ctx context.Context) (receipt arm.Receipt, err error) {
		if len(dropped) > 0 { // first, to make room under Azure's limit
			receipt, err = p.azure(id).PatchTags(ctx, id, arm.DeleteTags, dropped)
		}
		if len(changed) > 0 && err == nil {
			receipt, err = p.azure(id).PatchTags(ctx, id, arm.MergeTags, changed)
		}
		return receipt, err
	}
}
