# A chain of 48 blocks
[buffer values]
type = s32
count = 12288
fill = random 0 100

[buffer totals]
type = s32
count = 48

[buffer ready]
type = s32
count = 48

[launch chained_blocks]
grid = 48
block = 256
args = values, totals, ready
