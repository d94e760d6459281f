#!/usr/bin/env bash
# Tries Candor on this machine's GPU. It needs a Vulkan driver and its loader, and neither Rust nor a network.
set -euo pipefail

kit=$(dirname "$0")

usage() {
  cat >&2 <<END
Usage:
  $0 check [FLAGS]
      Compare the GPU with the CPU, and time a training step on each.
  $0 train CIFAR100 MINUTES [FLAGS]
      Train the first paper's ResNet-18 on the data in that folder, for up to so many minutes.
      The same command goes on from the last whole epoch. Everything is written to runs/resnet18.
FLAGS go to candor, as in --set base.batch_size=64.
END
  exit 2
}

train() {
  local data=$1 minutes=$2 status=0
  shift 2
  timeout --foreground "${minutes}m" "$kit/candor" study "$kit/resnet18.toml" \
    --data "$data" --device gpu "$@" || status=$?
  # This is timeout's status for a slice that was cut short.
  if [[ $status != 0 && $status != 124 ]]; then
    exit "$status"
  fi
  mkdir -p runs
  echo "$SECONDS" >>runs/resnet18-seconds.txt
  awk '{ total += $1 } END { printf "Slices so far: %d, of %d seconds in all.\n", NR, total }' \
    runs/resnet18-seconds.txt >&2
  if [[ $status == 124 ]]; then
    echo "The time is up. Run the same command again to go on." >&2
    exit 75
  fi
}

case ${1:-} in
check) exec "$kit/candor" check-gpu "${@:2}" ;;
train)
  [[ ${3:-} =~ ^[0-9]+([.][0-9]+)?$ && $3 =~ [1-9] ]] || usage
  # Asking for help trains nothing, and so is no slice.
  [[ " $* " =~ \ (-h|--help)\  ]] && usage
  train "${@:2}"
  ;;
*) usage ;;
esac
