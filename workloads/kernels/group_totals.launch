# 131072 rows in 24 groups
[buffer groups]
type = u8
count = 131072
fill = random 0 24

[buffer prices]
type = s32
count = 131072
fill = random 1 100000

[buffer dates]
type = s32
count = 131072
fill = random 0 2500

[buffer totals]
type = u64
count = 24

[buffer maxima]
type = s32
count = 24

[launch group_totals]
grid = 64
block = 256
args = groups, prices, dates, totals, maxima, 131072, 2000
