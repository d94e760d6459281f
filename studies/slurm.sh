#!/usr/bin/env bash
# Runs a study as a Slurm job array, one cell to a task:
#
#   studies/slurm.sh studies/table-1.toml --data /data/cifar100 --device gpu
#
# CANDOR names the program, and sbatch reads its own variables, such as SBATCH_PARTITION,
# SBATCH_GPUS and SBATCH_TIMELIMIT. A task that is requeued or submitted again resumes from its last epoch.
#SBATCH --job-name=candor
#SBATCH --requeue
set -euo pipefail

candor=${CANDOR:-target/debug/candor}

if [[ ${CANDOR_IS_SUBMITTED:-} ]]; then
  exec "$candor" study "$@" --index "$SLURM_ARRAY_TASK_ID"
fi

# Listing checks every cell, so a mistake shows now and not after the wait in the queue. This node may have no GPU.
cells=$("$candor" study "$@" --list --device cpu | wc -l)
CANDOR_IS_SUBMITTED=1 exec sbatch --export=ALL --array="0-$((cells - 1))" \
  --cpus-per-task="${CANDOR_CPUS:-8}" "$0" "$@"
