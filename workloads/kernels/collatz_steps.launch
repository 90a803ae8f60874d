# 4096 starting values
[buffer steps]
type = u32
count = 4096

[buffer peaks]
type = u64
count = 4096

[launch collatz_steps]
grid = 32
block = 128
args = 1000000007, steps, peaks
