package controller

import (
	"errors"

	"github.com/capaz-project/capaz/v2/internal/controller/azurejson"
	"github.com/capaz-project/capaz/v2/internal/controller/azuremachinepool"
	"github.com/capaz-project/capaz/v2/internal/controller/azuremachinepoolmachine"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
)

// addPools adds the controllers of self-managed pools, unless their feature gate is off.
func addPools(env *lifecycle.Env) error {
	if !env.Features.MachinePool {
		return nil
	}
	return errors.Join(
		env.Gate.Add(azuremachinepool.Controller(env)),
		env.Gate.Add(azuremachinepoolmachine.Controller(env)),
		env.Gate.Add(azurejson.PoolController(env)),
	)
}
