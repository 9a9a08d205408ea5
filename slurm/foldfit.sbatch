#!/bin/bash
# Fits a survey under Slurm, and requeues itself at each time limit until the survey is done:
#
#   sbatch foldfit.sbatch @surveys.txt -o fits.h5 [any other argument of `foldfit fit`]...
#
# In a job array, %a in an argument stands for the task's index. See docs/cluster.md.

# The warning comes two minutes before the limit, and to this shell alone.
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --job-name=foldfit

# ---- Your site's choices. Options of sbatch beat these lines. Give each GPU one task; for CPUs,
# ---- use --gres=none and one task a node, with all its cores.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=8
#SBATCH --time=4:00:00
modules=${FOLDFIT_MODULES:-}       # such as "cuda openmpi hdf5"
launcher=${FOLDFIT_LAUNCHER:-srun} # srun or mpirun
srun_mpi=${FOLDFIT_SRUN_MPI:-pmix} # one of `srun --mpi=list`
program=${FOLDFIT:-foldfit}        # its path, unless it is on the PATH
image=${FOLDFIT_IMAGE:-}           # an Apptainer image to run it in, if any
# ---- The rest is the same at every site.

say() { echo "foldfit.sbatch: $*" >&2; }

if [[ -n $modules ]]; then
    read -ra names <<<"$modules"
    module load "${names[@]}" || exit 1
fi

case $launcher in
srun) # Some versions do not inherit --cpus-per-task.
    command=(srun --mpi="$srun_mpi" --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}") ;;
mpirun) # Left to itself, it binds a rank and all its threads to one core.
    command=(mpirun --bind-to none) ;;
*)
    say "the launcher must be srun or mpirun, not $launcher"
    exit 2
    ;;
esac
if [[ -n $image ]]; then command+=(apptainer exec ${SLURM_JOB_GPUS:+--nv} "$image"); fi

job=$SLURM_JOB_ID
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    set -- "${@//%a/$SLURM_ARRAY_TASK_ID}"
fi

# A copy of this start's messages tells afterwards whether it got anywhere.
messages=$(mktemp) || exit 1
trap 'rm -f "$messages"' EXIT
exec 3> >(trap '' TERM USR1 && exec tee "$messages" >&2)
copier=$!

# A shell runs its traps only between commands, so the launcher runs in the background. On SIGTERM,
# which Slurm sends to the ranks too, the shell just stays until they have saved their rows.
"${command[@]}" "$program" fit --resume "$@" 2>&3 &
launched=$!
exec 3>&-
interrupted=1 terminated=0
trap 'interrupted=1; kill -USR1 "$launched"' USR1
trap 'interrupted=1; terminated=1' TERM
while ((interrupted)); do
    interrupted=0
    wait "$launched"
    status=$?
done
trap '' USR1
wait "$copier"

# The status of a drained run is 75, but a launcher that hurries the last ranks out may give another.
n_curves=$(sed -nE 's/.*stopped by (SIGUSR1|time_limit) after ([0-9]+) .*/\2/p' "$messages")
if [[ -z $n_curves ]] || ((terminated)); then exit "$status"; fi
if ((n_curves == 0)); then
    say "no curve was finished, so the job is not requeued; it needs a longer time limit"
    exit 1
fi
say "requeueing job $job"
scontrol requeue "$job"
exit 75
