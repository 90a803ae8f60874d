# 6291456 values
[buffer values]
type = s32
count = 6291456
fill = random -99 100

[buffer partial]
type = s32
count = 2048

[buffer tickets]
type = u32
count = 1

[buffer total]
type = s32
count = 1

[launch last_block_sum]
grid = 2048
block = 256
args = values, partial, tickets, total, 1572864
