# 98304 searches among 3000000 keys
[buffer sorted]
type = s32
count = 3000000
fill = iota 0 7

[buffer queries]
type = s32
count = 98304
fill = random 0 21000000

[buffer places]
type = s32
count = 98304

[launch lower_bound]
grid = 384
block = 256
args = sorted, queries, places, 98304, 3000000
