package env

import (
	"context"
	"fmt"
	"time"
)

// Timeout bounds every wait of the harness. It is long because tests share small machines, and it only runs out when
// something is broken.
const Timeout = 3 * time.Minute

// Poll calls try until it succeeds, ctx ends or Timeout runs out.
func Poll(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (last try: %w)", context.Cause(ctx), err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
