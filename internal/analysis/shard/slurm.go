package shard

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// placeInArray numbers the tasks of a Slurm job array from 0, wherever it starts.
func placeInArray(getenv func(string) string) (Shard, error) {
	var err error
	required := func(name string) int64 {
		value, problem := arrayVariable(getenv, name)
		err = cmp.Or(err, problem)
		return value
	}
	optional := func(name string, usual int64) int64 {
		if getenv(arrayPrefix+name) == "" {
			return usual
		}
		return required(name)
	}
	id, count := required("ID"), required("COUNT")
	first, step := optional("MIN", 0), max(optional("STEP", 1), 1)
	last := optional("MAX", first+(count-1)*step)
	if err != nil {
		return Shard{}, err
	}

	// Such arrays are what is submitted to run some tasks again. Taken for whole
	// sweeps, they would each run far too many seeds.
	const remedy = "to run some shards of N again, give the array their numbers and use --shard auto/N"
	switch {
	case count == 1 && id != 0:
		return Shard{}, fmt.Errorf("task %d is alone in its array, which does not say how many shards there are; %s", id, remedy)
	case last-first != (count-1)*step || (id-first)%step != 0:
		return Shard{}, fmt.Errorf("the array's %d tasks from %d to %d are a list, not a range; %s", count, first, last, remedy)
	}
	return Shard{(id - first) / step, count}, nil
}

const arrayPrefix = "SLURM_ARRAY_TASK_"

func arrayVariable(getenv func(string) string, name string) (int64, error) {
	name = arrayPrefix + name
	text := getenv(name)
	if text == "" {
		return 0, errors.New(name + " is not set; run under sbatch --array, or give --shard I/N")
	}
	value, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s is %s, which is not a task's number; give --shard I/N", name, wording.Quote(text))
	}
	return int64(value), nil
}
