package manager

import (
	"errors"

	"github.com/capaz-project/capaz/v2/internal/controller/cloudconfig"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
)

// addPools adds the controllers of self-managed pools, unless their feature gate is off.
func addPools(env *lifecycle.Env) error {
	if !env.Features.MachinePool {
		return nil
	}
	return errors.Join(
		env.Gate.Add(machinepool.Controller(env)),
		env.Gate.Add(poolmachine.Controller(env)),
		env.Gate.Add(cloudconfig.PoolController(env)),
	)
}
