# 8192 systems of 48 unknowns, interleaved
[buffer lower]
type = f64
count = 393216
fill = random -1 1

[buffer diagonal]
type = f64
count = 393216
fill = random 3 4

[buffer upper]
type = f64
count = 393216
fill = random -1 1

[buffer rhs]
type = f64
count = 393216
fill = random -1 1

[launch thomas_f64]
grid = 128
block = 64
args = lower, diagonal, upper, rhs, 8192, 48
