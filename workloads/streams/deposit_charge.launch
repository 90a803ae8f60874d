# 262144 particles on a 256 x 256 grid
[buffer positions]
type = u16
count = 524288
fill = random 0 4080

[buffer grid]
type = f32
count = 65536

[launch deposit_charge]
grid = 1024
block = 256
args = positions, grid, 262144, 256
