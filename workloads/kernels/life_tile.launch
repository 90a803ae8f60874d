# 32 boards of 32 x 32 cells, 24 generations
[buffer cells]
type = u8
count = 32768
fill = random 0 2

[launch life_tile]
grid = 32
block = 32, 32
args = cells, 24
