# 2048 neurons, 12 steps
[buffer states]
type = f64
count = 8192
fill = random 0.1 0.6

[buffer currents]
type = f64
count = 2048
fill = random 0 20

[launch neuron_gates]
grid = 32
block = 64
args = states, currents, 2048, 12, 0.01
