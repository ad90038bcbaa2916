package rollout

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Strategy is a pool's strategy with its defaults filled in.
type Strategy struct {
	surge, unavailable amount
	order              infrav1.PoolDeletePolicy
}

// amount is a number of instances, or a percentage of them.
type amount struct {
	value   int
	percent bool
}

// StrategyOf checks a pool's strategy.
func StrategyOf(spec infrav1.PoolStrategy) (Strategy, error) {
	s := Strategy{surge: amount{value: 1}, order: infrav1.PoolDeleteRandom}
	rolling := spec.RollingUpdate
	if rolling == nil {
		return s, nil
	}
	s.order = cmp.Or(rolling.DeletePolicy, infrav1.PoolDeleteOldest)
	if err := s.surge.parse("maxSurge", rolling.MaxSurge); err != nil {
		return Strategy{}, err
	}
	if err := s.unavailable.parse("maxUnavailable", rolling.MaxUnavailable); err != nil {
		return Strategy{}, err
	}
	return s, nil
}

func (a *amount) parse(field string, stated *intstr.IntOrString) error {
	if stated == nil {
		return nil
	}
	digits, percent := strings.CutSuffix(stated.String(), "%")
	value, err := strconv.ParseUint(digits, 10, 16)
	// A number beyond the range reads as the largest in it, which is more than any pool has.
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return outcome.Block(infrav1.InvalidSpecReason,
			"spec.strategy.rollingUpdate.%s is %.40q: use a number such as 1, or a percentage such as 25%%",
			field, stated.String())
	}
	*a = amount{int(value), percent}
	return nil
}

func (a amount) of(replicas int, round func(float64) float64) int {
	if !a.percent {
		return a.value
	}
	return int(round(float64(a.value) * float64(replicas) / 100))
}

// limits are never both zero, which would let nothing be replaced.
func (s Strategy) limits(replicas int) (surge, unavailable int) {
	surge = s.surge.of(replicas, math.Ceil)
	unavailable = s.unavailable.of(replicas, math.Floor)
	if surge == 0 && unavailable == 0 {
		return 0, 1
	}
	return surge, unavailable
}

// compare puts first the instance that should go first. Even the random order is the same each time.
func (s Strategy) compare(a, b Instance) int {
	// Instances that were made together are numbered, so the shorter name is the older.
	older := cmp.Or(a.Created.Compare(b.Created), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	switch s.order {
	case infrav1.PoolDeleteNewest:
		return -older
	case infrav1.PoolDeleteRandom:
		hashA := sha256.Sum256([]byte(a.Name))
		hashB := sha256.Sum256([]byte(b.Name))
		return bytes.Compare(hashA[:], hashB[:])
	}
	return older
}
