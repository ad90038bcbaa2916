package converge

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-logr/logr"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Writer carries out the writes that the engine has decided on. It is a Sender or a Recorder.
type Writer interface {
	// write carries out writes that can run together, and brings the reads up to date with them. It returns a
	// reply for each, unless it fails itself.
	write(ctx context.Context, reads *reads, writes []write) ([]reply, error)
	runAction(ctx context.Context, azure *arm.Client, action graph.Action) (arm.Receipt, error)
	// reportUnwritten is told of the last round, whose notes and differences lead to no write.
	reportUnwritten(*round)
	isDryRun() bool
}

// reply is Azure's answer to a write.
type reply struct {
	receipt arm.Receipt
	err     error
}

// Sender is the Writer that sends writes to Azure.
type Sender struct{}

func (Sender) isDryRun() bool { return false }

func (Sender) reportUnwritten(*round) {}

//nolint:unparam // the error is for the Recorder, which can fail to read
func (Sender) write(ctx context.Context, reads *reads, writes []write) ([]reply, error) {
	receipts, errs := parallel.Map(writes, func(w write) (arm.Receipt, error) {
		return sendWrite(ctx, reads.clients.of(w.id), w)
	})
	replies := make([]reply, len(writes))
	for i, w := range writes {
		replies[i] = reply{receipt: receipts[i], err: errs[i]}
		reads.invalidate(w.id)
		if errs[i] == nil && w.verb != deleting {
			reads.noteReceipt(w.id, receipts[i])
		}
		var fields []string
		if w.verb == updating {
			fields = w.patch.Changes
		}
		logWrite(ctx, string(w.verb), w.id, fields, replies[i])
	}
	return replies, nil
}

func (Sender) runAction(ctx context.Context, azure *arm.Client, action graph.Action) (arm.Receipt, error) {
	receipt, err := sendAction(ctx, azure, action)
	logWrite(ctx, action.String(), action.On, nil, reply{receipt: receipt, err: err})
	return receipt, err
}

func sendWrite(ctx context.Context, azure *arm.Client, w write) (arm.Receipt, error) {
	switch w.verb {
	case creating:
		return sendJSON(ctx, azure.Put, w.id, w.result, arm.Live{})
	case updating:
		return sendUpdate(ctx, azure, w)
	default:
		return azure.Delete(ctx, w.id)
	}
}

func sendUpdate(ctx context.Context, azure *arm.Client, w write) (arm.Receipt, error) {
	read := w.step.live
	switch {
	case w.isRetry:
		return sendJSON(ctx, azure.Put, w.id, w.patch.PutBody(), read)
	case w.patch.ChangesOnlyTags() && w.step.rules.HasTags():
		// A role that may write the resource need not have the Tags API's own action. The PUT below does without it.
		receipt, err := sendTags(ctx, azure, w)
		if !arm.Is(err, arm.Role) || w.step.rules.Update == diff.TagsOnly {
			return receipt, err
		}
	case w.step.rules.Update == diff.PatchChanges:
		return sendJSON(ctx, azure.Patch, w.id, w.patch.Body(), read)
	}
	return sendJSON(ctx, azure.Put, w.id, w.patch.Body(), read)
}

// sendTags changes some tags and touches no others. It removes first, to make room under Azure's limit on tags.
func sendTags(ctx context.Context, azure *arm.Client, w write) (receipt arm.Receipt, err error) {
	set, remove := w.patch.Tags()
	if len(remove) > 0 {
		receipt, err = azure.PatchTags(ctx, w.id, arm.DeleteTags, remove)
	}
	if len(set) > 0 && err == nil {
		receipt, err = azure.PatchTags(ctx, w.id, arm.MergeTags, set)
	}
	return receipt, err
}

// conditionalWrite is the Put or the Patch of a client.
type conditionalWrite func(ctx context.Context, id arm.ID, body json.RawMessage, read arm.Live) (arm.Receipt, error)

func sendJSON(ctx context.Context, send conditionalWrite, id arm.ID, body any, read arm.Live) (arm.Receipt, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return arm.Receipt{}, err
	}
	return send(ctx, id, encoded, read)
}

func sendAction(ctx context.Context, azure *arm.Client, action graph.Action) (arm.Receipt, error) {
	switch request := action.Send.(type) {
	case graph.Patch:
		return sendJSON(ctx, azure.Patch, action.On, request.Body, request.Read)
	case graph.Post:
		body, err := json.Marshal(request.Body)
		if err != nil {
			return arm.Receipt{}, err
		}
		return azure.Post(ctx, action.On, request.Operation, body)
	case graph.DeleteAll:
		return deleteAll(ctx, azure, request.IDs)
	}
	return arm.Receipt{}, fmt.Errorf("%s: the action has no request", action)
}

// deleteAll returns the receipt of the first resource, and the first error.
func deleteAll(ctx context.Context, azure *arm.Client, ids []arm.ID) (arm.Receipt, error) {
	receipts, errs := parallel.Map(ids, func(id arm.ID) (arm.Receipt, error) { return azure.Delete(ctx, id) })
	return receipts[0], outcome.First(errs...)
}

// logWrite logs the names of the fields that an update changes, and never their values.
func logWrite(ctx context.Context, action string, id arm.ID, fields []string, r reply) {
	log := logr.FromContextOrDiscard(ctx).WithValues(
		"action", action, "resource", id, "correlationID", r.receipt.CorrelationID)
	if len(fields) > 0 {
		log = log.WithValues("fields", fields)
	}
	if r.err != nil {
		log = log.WithValues("refused", r.err.Error())
	}
	log.Info("Azure write")
}
