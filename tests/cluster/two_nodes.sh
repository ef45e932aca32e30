#!/usr/bin/env bash
# Trains as two torchrun "nodes" on loopback, and compares the weights with those of two local
# processes. Usage: two_nodes.sh NEW_FOLDER [OVERRIDE...], with medsyn's environment active.
set -euo pipefail
work=$1
export OMP_NUM_THREADS=1 GLOO_SOCKET_IFNAME=lo
settings=(model=elmo_med2vec_in trainer.max_steps=4 data.source.patients=30 "${@:2}")
port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')

nodes=()
for node in 0 1; do
    torchrun --nnodes 2 --nproc-per-node 1 --node-rank $node --master-addr 127.0.0.1 \
        --master-port "$port" --no-python \
        medsyn train trainer=cpu trainer.num_nodes=2 "${settings[@]}" "out=$work/nodes" &
    nodes+=($!)
done
for process in "${nodes[@]}"; do wait "$process"; done

medsyn train trainer=ddp_cpu "${settings[@]}" "out=$work/local"
cmp "$work"/{nodes,local}/model/weights.safetensors
echo "Two nodes gave the same weights as two local processes."
