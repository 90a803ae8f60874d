# 40 lattices of 32 x 32 spins, 12 sweeps
[buffer spins]
type = s8
count = 40960
fill = random 0 2

[launch spin_sweeps]
grid = 40
block = 16, 32
args = spins, 12, 0.44
